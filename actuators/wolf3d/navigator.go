package wolf3d

import (
	"slices"

	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/sim/grid"
)

const (
	pushDistance    = 2 // tiles that an unobstructed push wall moves
	maxCachedFields = 128
	// maxPushes is the limit on the pushes that one navigator simulates, because nested push walls multiply them. The
	// navigator is rebuilt after each real push.
	maxPushes = 512
)

// wallPush is a push of the wall that is adjacent to standTile in direction.
type wallPush struct{ standTile, direction grid.Point }

func (p wallPush) wallTile() grid.Point { return p.standTile.Add(p.direction) }

// applyTo returns tiles after the wall has stopped moving, and false if the wall cannot move.
func (p wallPush) applyTo(tiles floor.Tiles) (floor.Tiles, bool) {
	tile := p.wallTile()
	for i := 0; i < pushDistance && tiles.At(tile.Add(p.direction)) == floor.Empty; i++ {
		tiles.Set(tile, floor.Empty)
		tile = tile.Add(p.direction)
		tiles.Set(tile, floor.Wall)
	}
	return tiles, tile != p.wallTile()
}

// secretArea is a part of the floor that becomes reachable after one or more pushes.
type secretArea struct {
	firstPush wallPush
	length    int         // path length from the first push to the last
	field     *grid.Field // distances from the last push's standTile, after that push
}

// navigator finds paths across a floor, for one wall configuration and one set of keys.
type navigator struct {
	layout      *floor.Floor
	tiles       floor.Tiles
	keys        floor.Keys
	walkable    *grid.Grid // doors are open unless their key is missing
	fields      map[grid.Point]*grid.Field
	secretAreas []secretArea
	pushCount   int // simulated so far
}

func newNavigator(layout *floor.Floor, tiles floor.Tiles, keys floor.Keys, pushWalls []grid.Point, from grid.Point) *navigator {
	nav := &navigator{layout: layout, tiles: tiles, keys: keys, fields: map[grid.Point]*grid.Field{}}
	nav.walkable = nav.buildWalkableGrid(tiles)
	nav.findSecretAreas(tiles, nav.getDistanceField(from), pushWalls, nil)
	return nav
}

func (n *navigator) buildWalkableGrid(tiles floor.Tiles) *grid.Grid {
	walkable := tiles.ToGrid()
	for _, door := range n.layout.Doors {
		walkable.Set(door.Tile, door.Lock&^n.keys == 0)
	}
	return walkable
}

// findSecretAreas simulates a push of each reachable wall, and recurses on the walls that this push makes reachable.
func (n *navigator) findSecretAreas(tiles floor.Tiles, distances *grid.Field, pushWalls []grid.Point, parent *secretArea) {
	unreachableWalls := slices.DeleteFunc(slices.Clone(pushWalls), func(wall grid.Point) bool { return len(listPushes(wall, distances)) > 0 })
	for _, wall := range pushWalls {
		for _, wallPush := range listPushes(wall, distances) {
			moved, canMove := wallPush.applyTo(tiles)
			if !canMove {
				continue
			}
			n.pushCount++
			if n.pushCount > maxPushes {
				return
			}
			secretArea := secretArea{firstPush: wallPush, field: n.buildWalkableGrid(moved).NewOctileField(wallPush.standTile)}
			if parent != nil {
				secretArea.firstPush, secretArea.length = parent.firstPush, parent.length+distances.At(wallPush.standTile)
			}
			if !blocksReachableTile(distances, secretArea.field, &moved) {
				n.secretAreas = append(n.secretAreas, secretArea)
				n.findSecretAreas(moved, secretArea.field, unreachableWalls, &secretArea)
			}
		}
	}
}

func listPushes(wall grid.Point, distances *grid.Field) (pushes []wallPush) {
	for _, side := range grid.CardinalSteps {
		if standTile := wall.Add(side); distances.At(standTile) != grid.Unreachable {
			pushes = append(pushes, wallPush{standTile, grid.Point{X: -side.X, Y: -side.Y}})
		}
	}
	return pushes
}

// blocksReachableTile reports whether a non-wall tile is reachable in before and unreachable in after.
func blocksReachableTile(before, after *grid.Field, tiles *floor.Tiles) bool {
	for point := range floor.Bounds.Points() {
		if before.At(point) != grid.Unreachable && after.At(point) == grid.Unreachable && tiles.At(point) != floor.Wall {
			return true
		}
	}
	return false
}

// getDistanceField returns the cached distances from every tile to goal.
func (n *navigator) getDistanceField(goal grid.Point) *grid.Field {
	if n.fields[goal] == nil {
		if len(n.fields) == maxCachedFields {
			clear(n.fields)
		}
		n.fields[goal] = n.walkable.NewOctileField(goal)
	}
	return n.fields[goal]
}

// pathInfo is the result of a path query.
type pathInfo struct {
	length int       // in DOOM map units
	push   *wallPush // the push that the path needs first, or nil
}

// findPath returns the shortest path between the tiles from and to. It uses a push wall only if there is no path
// without one.
func (n *navigator) findPath(from, to grid.Point) (best pathInfo, ok bool) {
	distances := n.getDistanceField(from)
	length := distances.At(to)
	if length == grid.Unreachable {
		for i := range n.secretAreas {
			secretArea := &n.secretAreas[i]
			toPush, fromPush := distances.At(secretArea.firstPush.standTile), secretArea.field.At(to)
			if toPush != grid.Unreachable && fromPush != grid.Unreachable && toPush+secretArea.length+fromPush < length {
				length, best.push = toPush+secretArea.length+fromPush, &secretArea.firstPush
			}
		}
	}
	if length == grid.Unreachable {
		return best, false
	}
	best.length = length * unitsPerTile / grid.Straight
	return best, true
}
