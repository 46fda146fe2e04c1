"""The type `id`, and lists of plain values."""

import unittest

import bridle

SOURCE = """agent hunter
fact target: id
fact contacts: list 2 key handle { handle: id }
fact ranges: list 3 decimal 0.0..9.0
action wait
action chase(whom: id, gap: decimal 0.0..9.0) uses motion
goal CHASE for c in contacts when c.handle == target { chase(whom: c.handle, gap: min(r for r in ranges)) }
fallback wait
"""


class TypeTests(unittest.TestCase):
    def test_an_id_comes_back_exactly(self) -> None:
        agent = bridle.Agent(bridle.Policy(SOURCE))
        tick = agent.bind("target", "contacts", "ranges")
        for handle in (7, -(2**63), 9000000000000000002, 2**64 - 2):
            contacts, ranges = [{"handle": handle + 1}, {"handle": handle}], [4, 1.5, 2.0]
            by_name = agent.tick(target=handle, contacts=contacts, ranges=ranges)
            for decision in (by_name, tick(handle, contacts, ranges)):
                self.assertEqual((decision.object, decision.args), (handle, {"whom": handle, "gap": 1.5}))
        self.assertEqual(agent.tick(target=2**64, contacts=[], ranges=[]).refusals[0].subject, "target")
