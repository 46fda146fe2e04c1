package world

import (
	"math"

	"github.com/bridle/bridle/actuators"
)

const (
	arrivalDistance = 0.4
	healthPerTick   = 1
)

// execute carries out one tick of a command of u. It is every agent's actuator.
func (w *World) execute(u *Unit, command actuators.Command) actuators.Status {
	var target Cell
	if command.Has("x") {
		target = Cell{command.Int("x"), command.Int("y")}
	}
	if !command.Alongside {
		u.Motion = Motion{Action: command.Action, Target: target}
	}
	status := w.applyCommand(u, command, target)
	if !command.Alongside {
		u.Status = status
	}
	return status
}

func (w *World) applyCommand(u *Unit, command actuators.Command, target Cell) actuators.Status {
	switch command.Action {
	case "move":
		u.Motion.Speed = command.Float("speed")
		if _, ok := w.paths.findNextCell(u.Position.Cell(), target); !ok {
			return actuators.Failed
		}
		if u.Position.DistanceTo(target.Centre()) < arrivalDistance {
			return actuators.Done
		}
	case "turn":
		u.Motion.TurnRate = command.Float("rate") * math.Pi / 180
	case "gesture":
		u.Motion.Gesture = command.Enum("kind")
	case "bandage":
		u.Health = min(MaxHealth, u.Health+healthPerTick)
	case "fire":
		w.fireBullet(u, w.findAimPoint(u, target))
		return actuators.Done
	case "throw_stone":
		w.throwStone(u, target.Centre())
		return actuators.Done
	case "shout":
		w.emitSound(Sound{Origin: u.Position, Subject: target, MaxRadius: command.Float("radius"), IsAlarm: true, source: u})
		return actuators.Done
	case "sound_siren":
		w.emitSound(Sound{Origin: SirenCell.Centre(), Subject: target, MaxRadius: Width, IsAlarm: true})
		return actuators.Done
	}
	return actuators.Running
}

// findAimPoint returns the position of an opponent of shooter in target, or else the centre of target.
func (w *World) findAimPoint(shooter *Unit, target Cell) Vector {
	for _, u := range w.Units {
		if u.isLivingOpponentOf(shooter) && u.Position.Cell() == target {
			return u.Position
		}
	}
	return target.Centre()
}
