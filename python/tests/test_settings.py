"""Params, seeds, `extends` and timed orders."""

import unittest
from datetime import timedelta

import bridle

PARENT = """agent parent
tick 100 ms
param limit: int 0..99 = 5
param enabled: bool = true
fact level: int 0..99
action wait
action go(side: int 0..1) uses motion
goal RUN when enabled and level > limit random { left: go(side: 0) for 1, right: go(side: 1) for 1 }
fallback wait
order "halt" forbids motion
"""
CHILD = 'agent child extends "parent.bridle"\noverride param limit = 50\n'


class SettingsTests(unittest.TestCase):
    def setUp(self) -> None:
        self.policy = bridle.Policy(CHILD, parents={"parent.bridle": PARENT})

    def test_a_missing_parent_is_a_policy_error(self) -> None:
        self.assertRaisesRegex(bridle.PolicyError, "parent.bridle", bridle.Policy, CHILD)

    def test_params(self) -> None:
        self.assertEqual((set(self.policy.params), self.policy.tick_period), ({"limit", "enabled"}, 0.1))
        self.assertIsNone(bridle.Agent(self.policy).tick(level=21).goal)
        agent = bridle.Agent(self.policy, params={"limit": timedelta(seconds=2)})
        self.assertEqual([agent.tick(level=level).goal for level in (20, 21)], [None, "RUN"])
        self.assertRaisesRegex(bridle.BridleError, "0..99", agent.set_param, "limit", 1.5)
        agent.set_param("enabled", False)
        self.assertIsNone(agent.tick(level=21).goal)

    def test_a_seed_fixes_the_draws(self) -> None:
        def list_draws(seed: int) -> list[str | None]:
            agent = bridle.Agent(self.policy, seed=seed)
            return [agent.tick(level=99).option for _ in range(64)]

        self.assertEqual(list_draws(1), list_draws(1))
        self.assertNotEqual(list_draws(1), list_draws(2**64 - 1))

    def test_a_timed_order_lapses(self) -> None:
        agent = bridle.Agent(self.policy)
        agent.order("halt for 2 ticks")
        self.assertEqual(agent.standing[0].ticks_left, 2)
        decisions = [agent.tick(level=99) for _ in range(3)]
        self.assertEqual([decision.goal for decision in decisions], [None, None, "RUN"])
        self.assertEqual((decisions[0].orders[0].lapses_after, decisions[2].orders[0].lapsed), (2, True))
