"""Tests the collision detection and the policy: python -m unittest discover -s examples/barn"""

import unittest
from contextlib import closing
from pathlib import Path

import bridle
import numpy as np

from barn import START, run_episode
from physics import CYLINDER_RADIUS, WIDTH, Simulation

JACKAL_POLICY = Path(__file__).with_name("jackal.bridle").read_text()
CHARGE_GOAL = "goal CHARGE when ahead > 0.10 { drive(speed: 2, turn: 0) }"
NO_BRAKING_POLICY = JACKAL_POLICY.replace("vital goal BRAKE", CHARGE_GOAL + "\n#").replace("invariant brakes", "#")


def run_world(source: str, cylinders: list[tuple[float, float]]) -> str:
    """Returns the outcome of the policy source among cylinders, which are relative to START."""
    with closing(Simulation(START.position + np.array(cylinders), START, window=False)) as robot:
        return run_episode(bridle.Agent(bridle.Policy(source)), robot, real_time=False)[0]


class WorldTests(unittest.TestCase):
    def test_contact_is_a_collision(self) -> None:
        self.assertEqual(run_world(NO_BRAKING_POLICY, [(0, 4)]), "collided")

    def test_collision_uses_full_body_width(self) -> None:
        contact_offset = WIDTH / 2 + CYLINDER_RADIUS
        self.assertEqual(run_world(NO_BRAKING_POLICY, [(contact_offset - 0.01, 4)]), "collided")
        self.assertEqual(run_world(NO_BRAKING_POLICY, [(contact_offset + 0.04, 4)]), "reached")

    def test_reaches_goal_without_obstacles(self) -> None:
        self.assertEqual(run_world(JACKAL_POLICY, [(20, 20)]), "reached")

    def test_leaves_a_dead_end_that_is_too_narrow_to_turn_in(self) -> None:
        walls = [(x, y) for x in (-0.36, 0.36) for y in np.arange(-0.9, 1.6, 0.15).tolist()]
        self.assertEqual(run_world(JACKAL_POLICY, [*walls, (-0.2, 1.5), (0, 1.5), (0.2, 1.5)]), "reached")
