package doom

import (
	"image"

	"github.com/bridle/bridle/actuators/doom/engine"
	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/wad"
)

// Map returns the current map, which is immutable. The pointer changes when a new map loads.
func (b *Body) Map() *wad.Map { return b.level.Map }

// Player returns the player's pose and status.
func (b *Body) Player() engine.Player { return *b.player() }

// AppendRoute appends the remaining waypoint positions of the current leg to points.
func (b *Body) AppendRoute(points []geometry.Vec) []geometry.Vec {
	if follower := b.travel.follower; follower != nil {
		for _, waypoint := range follower.Waypoints[follower.NearestIndex:] {
			points = append(points, waypoint.Position)
		}
	}
	return points
}

// Sighting is the last observed state of a monster.
type Sighting struct {
	engine.Thing
	InSight  bool
	IsTarget bool // the latest intent fired at it
}

// AppendMonsters appends the currently tracked monsters to tracked.
func (b *Body) AppendMonsters(tracked []Sighting) []Sighting {
	for i := range b.enemies {
		enemy := &b.enemies[i]
		tracked = append(tracked, Sighting{enemy.Thing, b.isInSight(enemy), b.intent.Fire && b.intent.Target == enemy.ID})
	}
	return tracked
}

// RenderPicture renders the player's view at 320 by 200 pixels. It does not change the game state.
func (b *Body) RenderPicture() (*image.Paletted, error) { return b.engine.RenderPicture() }

// RenderLabels renders the class of each pixel; see engine.Engine.RenderLabels. It does not change the game state.
func (b *Body) RenderLabels() (*image.Paletted, error) { return b.engine.RenderLabels() }
