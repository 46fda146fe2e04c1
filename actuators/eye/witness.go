package eye

import (
	"math"

	"github.com/bridle/bridle/actuators/doom"
	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/sim/fighter"
)

// Witness is a DOOM body that also reports an Eye's cards.
type Witness struct {
	*doom.Body
	Eye *Eye

	cards    []fighter.Card
	monsters []doom.Sighting
}

// Sense adds the facts sighted and cards to those of the Body. cards is absent if rendering fails.
func (w *Witness) Sense(senses *fighter.Senses) {
	w.Body.Sense(senses)
	senses.Sighted, senses.Cards = w.isEnemyCentred(), nil
	picture, err := w.RenderPicture()
	if err != nil {
		return // the engine has exited, which Act reports
	}
	view, err := CropView(picture)
	if err != nil {
		return
	}
	w.cards = w.cards[:0]
	for i, card := range w.Eye.ClassifyView(view) {
		w.cards = append(w.cards, fighter.Card{Column: i + 1, Shows: card.Label.String(), Belief: card.Confidence[Enemy]})
	}
	senses.Cards = &w.cards
}

// isEnemyCentred reports whether a visible monster is in the two middle columns. The field of view is 90 degrees.
func (w *Witness) isEnemyCentred() bool {
	player := w.Player()
	w.monsters = w.AppendMonsters(w.monsters[:0])
	for _, sighting := range w.monsters {
		if bearing := geometry.AngleDelta(player.Angle, sighting.Position.Sub(player.Position).Angle()); sighting.InSight &&
			math.Abs(bearing) < math.Atan(2.0/Columns) {
			return true
		}
	}
	return false
}
