package doom

import (
	"math"

	"github.com/bridle/bridle/actuators/doom/engine"
	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/sim/fighter"
)

// trackMissile records missile. For an approaching rocket, it also records the predicted explosion on a wall.
func (b *Body) trackMissile(missile engine.Thing) {
	const rocketRadius, rocketSpeed, blastRadius = 11, 18, 72
	b.missiles = append(b.missiles, missile)
	offset := b.player().Position.Sub(missile.Position)
	if missile.Radius != rocketRadius || missile.Velocity.Len() < rocketSpeed || missile.Velocity.Dot(offset) <= 0 {
		return
	}
	tics := (offset.Len() + 4*blastRadius) / missile.Velocity.Len()
	path := geometry.Segment{A: missile.Position, B: missile.Position.Add(missile.Velocity.Scale(tics))}
	if fraction, hits := b.level.FindMissileImpact(path, missile.Z, missile.Z+missile.VerticalVelocity*tics); hits {
		b.missiles = append(b.missiles, engine.Thing{ID: missile.ID, Position: path.PointAt(fraction), Radius: blastRadius})
	}
}

// senseMissiles reports the missiles that hit the player at the current velocity or at rest, so that a sidestep
// continues until stopping is safe.
func (b *Body) senseMissiles(senses *fighter.Senses) {
	player := b.player()
	for i := range b.missiles {
		missile := &b.missiles[i]
		if missile.Velocity.Dot(player.Position.Sub(missile.Position)) <= 0 {
			continue
		}
		tics, hits := predictImpact(missile, &player.Thing, player.Velocity)
		if !hits {
			tics, hits = predictImpact(missile, &player.Thing, geometry.Vec{})
		}
		if i+1 < len(b.missiles) && b.missiles[i+1].ID == missile.ID && !hits {
			explosion := &b.missiles[i+1]
			tics = int(explosion.Position.Dist(missile.Position) / missile.Velocity.Len())
			hits = explosion.Position.ChebyshevDist(player.Position) < explosion.Radius+2*player.Radius
		}
		if hits {
			senses.Missiles = append(senses.Missiles, fighter.Missile{ID: missile.ID, Impact: tics})
		}
	}
}

// predictImpact reports whether missile hits or grazes a player who keeps playerVelocity, and after how many tics.
func predictImpact(missile, player *engine.Thing, playerVelocity geometry.Vec) (tics int, hits bool) {
	const horizonTics, margin = 70, 8
	relativeVelocity, contactDistance := missile.Velocity.Sub(playerVelocity), missile.Radius+player.Radius
	path := geometry.Segment{A: missile.Position, B: missile.Position.Add(relativeVelocity.Scale(horizonTics))}
	if !path.IntersectsSquare(player.Position, contactDistance+margin) {
		return 0, false
	}
	impactTics := math.Max(player.Position.Dist(missile.Position)-contactDistance, 0) / math.Max(relativeVelocity.Len(), 1)
	z := missile.Z + missile.VerticalVelocity*impactTics
	return int(impactTics), z > player.Z-missile.Height-3*margin && z < player.Z+player.Height+3*margin
}
