package wolf3d

import (
	"fmt"

	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/sim/grid"
)

// navigationTarget is a destination tile and the action to perform there.
type navigationTarget struct {
	tile         grid.Point
	useDirection grid.Point // offset from tile to a switch or a push wall, or zero
	collectItem  bool       // collect the item on tile
}

// chooseExitTarget returns the next target on the route to the exit. It prefers targets that need no wall push.
func (b *Body) chooseExitTarget() (navigationTarget, bool) {
	exits, secretExits, keys := b.listExitTargets(false), b.listExitTargets(true), b.listMissingKeyTargets()
	for _, allowPush := range [...]bool{false, true} {
		for _, targets := range [...][]navigationTarget{exits, keys, secretExits} {
			if target, ok := b.findNearestTarget(targets, allowPush); ok {
				return target, true
			}
		}
	}
	return b.findNearestTarget(b.listBossSearchTargets(), true)
}

// explainNoRoute returns the reason why the exit is unreachable, or "" if there is a route.
func (b *Body) explainNoRoute() string {
	if _, ok := b.chooseExitTarget(); ok || b.frame.WallMoving {
		return ""
	}
	if len(b.Engine.Floor.Exits) == 0 {
		return "the floor has no lift switch and no exit tile"
	}
	for _, door := range b.Engine.Floor.Doors {
		if _, ok := b.findNearestTarget(listAdjacentTargets(door.Tile), true); ok && door.Lock&^b.player.Keys != 0 {
			return fmt.Sprintf("the door at %d,%d is locked, and its key is unreachable", door.Tile.X, door.Tile.Y)
		}
	}
	return "walls or furniture block every exit"
}

func listAdjacentTargets(tile grid.Point) (targets []navigationTarget) {
	for _, side := range grid.CardinalSteps {
		targets = append(targets, navigationTarget{tile: tile.Add(side)})
	}
	return targets
}

func (b *Body) findNearestTarget(targets []navigationTarget, allowPush bool) (best navigationTarget, found bool) {
	shortest := 0
	for _, target := range targets {
		if path, ok := b.findPathTo(target.tile); ok && (allowPush || path.push == nil) && (!found || path.length < shortest) {
			best, shortest, found = target, path.length, true
		}
	}
	return best, found
}

func (b *Body) listExitTargets(secret bool) (targets []navigationTarget) {
	for _, exit := range b.Engine.Floor.Exits {
		if exit.Secret == secret {
			targets = append(targets, navigationTarget{tile: exit.Tile, useDirection: exit.Switch})
		}
	}
	return targets
}

func (b *Body) listMissingKeyTargets() (targets []navigationTarget) {
	for _, item := range b.frame.Items {
		if item.Item.Key()&^b.player.Keys != 0 {
			targets = append(targets, navigationTarget{tile: item.Tile, collectItem: true})
		}
	}
	return targets
}

// listBossSearchTargets returns where to search for the boss that carries the gold key: its last known tile, else the
// unvisited gold-locked doors, else the exploration target.
func (b *Body) listBossSearchTargets() (targets []navigationTarget) {
	for i := range b.enemies {
		if enemy := &b.enemies[i]; b.carriesRequiredKey(enemy) && enemy.hasTrace {
			return []navigationTarget{{tile: enemy.Position.Tile()}}
		}
	}
	locked := false
	for _, door := range b.Engine.Floor.Doors {
		if door.Lock&^b.player.Keys == floor.Gold {
			locked = true
			if !b.exploration.visitedTiles[door.Tile] {
				targets = append(targets, listAdjacentTargets(door.Tile)...)
			}
		}
	}
	if _, ok := b.findNearestTarget(targets, true); !ok && locked && b.exploration.id != 0 {
		return []navigationTarget{{tile: b.exploration.tile}}
	}
	return targets
}
