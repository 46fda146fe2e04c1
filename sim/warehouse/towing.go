package warehouse

import "github.com/bridle/bridle/sim/grid"

// canTow reports whether the robot that robot was towing still blocks it, and can follow it.
func (p *planner) canTow(robot int) bool {
	r := &p.Robots[robot]
	if r.Towing == None || p.plans[r.Towing].searchID != 0 {
		return false
	}
	blocker := &p.Robots[r.Towing]
	return blocker.Tile.Manhattan(r.Tile) == 1 && p.isProgress(robot, blocker.Tile) && p.canEnter(blocker, r.Tile)
}

// tow pushes the blocker off robot's route if it can, and else reverses robot with the blocker following.
func (p *planner) tow(robot int) {
	r := &p.Robots[robot]
	blocker := r.Towing
	forward := p.Robots[blocker].Tile
	if p.tryEnterTile(robot, forward, func(tile grid.Point) bool { return p.isOnRoute(robot, forward, tile) }) {
		if p.commitMoves() {
			r.Towing = None
		}
		return
	}
	p.reserveTile(blocker, r.Tile)
	if p.assignTile(robot, blocker, nil) {
		p.movingRobots = append(p.movingRobots, blocker)
		p.commitMoves()
		return
	}
	p.reserveTile(blocker, forward)
	if !p.hitTemporaryObstacle {
		r.Towing = None
	}
}
