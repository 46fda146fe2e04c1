"""Run with BRIDLE_LIBRARY set, or through `go test ./cmd/libbridle`."""

import enum
import gc
import json
import math
import os
import pickle
import tempfile
import threading
import unittest
import warnings
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import bridle

COURIER = Path(__file__).parents[2] / "examples/courier/courier.bridle"
FACTS = {"battery": 80, "carrying": True, "zone": "floor", "person": 4.2, "parcels": []}


class Zone(enum.Enum):
    FLOOR = 1
    FREEZER = 2


class Parcel(NamedTuple):
    id: int
    distance: int
    zone: Zone


@dataclass
class SensorReadings:
    battery: int
    carrying: bool
    zone: Zone
    person: float
    parcels: list[Parcel]


class AgentTestCase(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        self.policy = bridle.Policy.load(COURIER)
        self.agent = bridle.Agent(self.policy)


class TypeTests(AgentTestCase):
    def test_plain_lists_open_enums_and_ids(self) -> None:
        path = self.directory / "turret.bridle"
        path.write_text("""agent turret
enum Fault { off_grid = "Off-grid", low = 101, else other }
fact ranges: list 4 decimal 0.00..30.00
fact faults: list 4 Fault
fact owner: id
action wait
action aim(at: id, range: decimal 0.00..30.00, low: bool) uses turret
goal AIM { aim(at: owner, range: min(r for r in ranges), low: any(f in faults when f == low)) }
fallback wait
""")
        agent = bridle.Agent(bridle.Policy.load(path))
        for owner in (-(2**63), -1, 9000000000000000002, 2**64 - 1):
            for faults, is_low in (([], False), ([7, 101], True), (["low"], True), (["Off-grid", "worn"], False)):
                decision = agent.tick(ranges=[2.5, 1.25], faults=faults, owner=owner)
                self.assertEqual(dict(decision.args), {"at": owner, "range": 1.25, "low": is_low})


class PolicyTests(AgentTestCase):
    def test_describes_itself(self) -> None:
        self.assertEqual((self.policy.name, self.policy.goals[0]), ("courier", "YIELD"))
        self.assertIn("halt", self.policy.phrases)
        self.assertEqual(self.policy.facts["parcels"].fields[2].members, ("floor", "dock", "freezer"))

    def test_problems_have_positions(self) -> None:
        with self.assertRaises(bridle.PolicyError) as caught:
            bridle.Policy(COURIER.read_text().replace("let clear = person", "let clear = persn"), "mine.bridle")
        problem = pickle.loads(pickle.dumps(caught.exception)).problems[0]
        self.assertEqual((problem.file, problem.line), ("mine.bridle", 11))
        self.assertIn("person", problem.hint)
        self.assertTrue(str(caught.exception).startswith("mine.bridle:11:"))

    def test_type_errors_name_the_expected_type(self) -> None:
        agent = bridle.Agent(self.policy)
        cases: list[tuple[Any, Any, str]] = [
            (bridle.Policy, str(COURIER), "Policy.load"),
            (bridle.Policy, COURIER, "Policy.load"),
            (bridle.Agent, str(COURIER), "Policy.load"),
            (agent.swap, COURIER, "Policy.load"),
            (agent.order, ["halt"], "a str, not list"),
            (agent.bind, ["battery", "zone"], "of its own"),
            (lambda state: bridle.Agent(self.policy, snapshot=state), "state.bin", "bytes-like"),
        ]
        for call, argument, hint in cases:
            self.assertRaisesRegex(TypeError, hint, call, argument)

    def test_missing_file(self) -> None:
        self.assertRaises(FileNotFoundError, bridle.Policy.load, self.directory / "none.bridle")

    def test_agent_outlives_its_policy(self) -> None:
        agent = bridle.Agent(bridle.Policy.load(COURIER))
        gc.collect()
        self.assertEqual(agent.tick(FACTS).goal, "DELIVER")


class TickTests(AgentTestCase):
    def test_decision_is_a_value(self) -> None:
        first = self.agent.tick(FACTS, person=2.0)
        second = self.agent.tick(FACTS, person=1.0)
        self.assertEqual((first.tick, first.option, first.args), (0, "main_aisle", {"speed": 2.0, "to": "dock"}))
        self.assertEqual(([c.action for c in first.alongside], first.admissible), (["beep"], ("WARN", "DELIVER")))
        self.assertEqual((second.tick, second.goal), (1, "YIELD"))
        self.assertEqual(pickle.loads(pickle.dumps(first)), first)
        with self.assertRaises(TypeError):
            first.args["speed"] = 9

    def test_dataclasses_named_tuples_and_enums(self) -> None:
        parcels = [Parcel(4, 30, Zone.FLOOR), Parcel(7, 10, Zone.FREEZER)]
        decision = self.agent.tick(SensorReadings(80, False, Zone.FLOOR, math.inf, parcels))
        self.assertEqual((decision.object, decision.args["to"], decision.refusals), (7, "freezer", ()))

    def test_other_numbers(self) -> None:
        for person in (Decimal("1.5"), Fraction(3, 2), 2, 10**30):
            self.assertEqual(self.agent.tick(battery=80, carrying=True, person=person).goal, "DELIVER")

    def test_bad_value_is_a_refusal(self) -> None:
        cyclic_list: list[Any] = []
        cyclic_list.append(cyclic_list)
        for value in (True, "eighty", b"80", 101, 2**64, math.nan, None, object(), cyclic_list):
            for other_facts in ({}, {"parcels": []}):
                self.agent.tick(battery=80, **other_facts)
                refusal = self.agent.tick(battery=value, **other_facts).refusals[0]
                self.assertEqual((refusal.subject, refusal.reason), ("battery", "no_evidence"))

    def test_a_number_may_be_text_as_in_json(self) -> None:
        self.assertEqual(self.agent.tick(FACTS, battery="10").goal, "CHARGE")

    def test_held_fact_stays_while_it_is_left_out(self) -> None:
        self.agent.tick(FACTS)
        self.assertEqual(self.agent.tick(carrying=True).goal, "DELIVER")

    def test_unknown_name_warns_once(self) -> None:
        with self.assertWarnsRegex(bridle.BridleWarning, "did you mean battery") as caught:
            self.agent.tick(batery=80)
        self.assertEqual(caught.filename, __file__)
        self.assertIsNone(self.agent.tick(batery=80.5).goal)

    def test_facts_must_have_names(self) -> None:
        self.assertRaises(TypeError, self.agent.tick, [80])

    def test_bound_tick_agrees(self) -> None:
        names = ("zone", "person", "battery", "carrying")
        bound = bridle.Agent(self.policy).bind(*names)
        rows = [("dock", 4, 80, True), ("Dock", 1.0, 19.6, False), ("roof", None, "x", 57), ([], 9.0, 2**70, 0.5)]
        for row in rows:
            self.assertEqual(bound(*row), self.agent.tick(dict(zip(names, row, strict=True))))
        for zone in ("dock", "Dock"):
            self.assertEqual(bound(zone, 4, 80, 1).goal, "DELIVER")
        self.assertRaises(TypeError, bound, "dock")
        self.assertRaises(ValueError, self.agent.bind, "batery")
        self.assertRaises(ValueError, self.agent.bind, "zone", "zone")

    def test_bound_list(self) -> None:
        bound = self.agent.bind("battery", "person", "parcels")
        self.assertEqual(bound(80, 9, [Parcel(3, 0, Zone.FLOOR)]).action, "lift")

    def test_lists_agree_with_json(self) -> None:
        @dataclass
        class Crate:
            zone: str
            id: int
            distance: float

        parcel = {"id": 3, "distance": 9, "zone": "dock"}
        lists: list[Any] = [
            [],
            [Parcel(4, 30, Zone.FLOOR), Parcel(7, 10, Zone.FREEZER)],
            (Crate("floor", 1, 2.5), Crate("dock", 2, 0.4)),
            [parcel, parcel | {"id": 4, "distance": None}, parcel | {"id": 5, "distance": True}],
            [{"id": 1, "zone": "dock"}, parcel],
            [parcel, Parcel(7, 1, Zone.FREEZER)],
            [parcel | {"distance": [1]}],
            [parcel] * 17,
            [5],
        ]
        other_agent, bound = bridle.Agent(self.policy), bridle.Agent(self.policy).bind(*FACTS)
        for parcels in lists * 2:  # the first list of each class goes as JSON
            facts = FACTS | {"carrying": False, "parcels": parcels}
            expected = other_agent.tick(facts, orders=[])  # "orders" forces the JSON path
            self.assertEqual((self.agent.tick(facts), bound(*facts.values())), (expected, expected))

    def test_unknown_field_warns_once(self) -> None:
        facts = FACTS | {"carrying": False, "parcels": [{"id": 3, "distance": 0, "zone": "dock", "mass": 2}]}
        self.assertWarnsRegex(bridle.BridleWarning, "parcels.mass", self.agent.tick, facts)
        self.assertEqual(self.agent.tick(facts).action, "lift")

    def test_arguments_may_be_named_like_the_keys_of_an_answer(self) -> None:
        names = ("object", "args", "orders", "refusals", "admissible", "tick", "activation", "started", "halted")
        parameters, arguments = (", ".join(f"{name}: {text}" for name in names) for text in ("int 0..9", "7"))
        source = f"agent a action rest action go({parameters}) uses legs goal args {{ go({arguments}) }} fallback rest"
        agent = bridle.Agent(bridle.Policy(source))
        self.assertRaises(bridle.RefusedError, agent.order, '"alongside":[{"refusals":[')
        d = agent.tick()
        self.assertEqual(d.command, bridle.Command("go", dict.fromkeys(names, 7), "args", "go", None))
        self.assertEqual((d.tick, d.admissible, d.alongside, len(d.orders), len(d.refusals)), (0, ("args",), (), 1, 1))
        self.assertEqual((d.activation, d.started, d.halted), (1, (1,), ()))

    def test_late_outcome_does_not_end_a_later_activation(self) -> None:
        first = self.agent.tick(FACTS)
        second = self.agent.tick(FACTS, battery=10)
        self.assertEqual((second.started, second.halted), ((second.activation,), (first.activation,)))
        self.agent.outcome("done", activation=first.activation)
        third = self.agent.tick(FACTS, battery=10)
        self.assertEqual((third.started, third.refusals[0].subject), ((), "done"))
        self.agent.outcome("done", activation=second.activation)
        fourth = self.agent.tick(FACTS, battery=10)
        self.assertEqual((fourth.command, fourth.command.activation), (second.command, second.activation + 1))
        self.assertRaises(ValueError, self.agent.outcome, "done", activation=2**64 + fourth.activation)

    def test_unreadable_message_clears_held_facts(self) -> None:
        for names in (("battery",), ()):
            self.agent.tick(FACTS)
            self.agent.mark_unreadable(*names)
            decision = self.agent.tick(carrying=True, person=9)
            self.assertEqual((decision.goal, decision.refusals[0].subject), (None, "battery"))
        self.assertRaises(ValueError, self.agent.mark_unreadable, "batery")

    def test_event_fact_is_false_without_a_reading(self) -> None:
        source = "agent a fact hit: bool event action rest goal STOP when hit { rest } fallback rest"
        agent = bridle.Agent(bridle.Policy(source))
        self.assertEqual([agent.tick(hit=True).goal, agent.tick().goal], ["STOP", None])
        self.assertEqual(agent.tick().refusals, ())

    def test_abstain_and_explain(self) -> None:
        self.assertRaises(bridle.BridleError, self.agent.explain)
        self.agent.abstain("the lidar is down")
        self.assertEqual(self.agent.tick(FACTS).refusals[0].detail, "the lidar is down")
        self.agent.tick(FACTS)
        self.assertEqual(self.agent.explain()["goals"][3]["fate"], "chosen")


class OrderTests(AgentTestCase):
    def test_stands_until_cancelled(self) -> None:
        self.agent.order("Stay out of dock.")
        self.assertEqual(self.agent.standing[0].holes, {"z": "dock"})
        decision = self.agent.tick(FACTS)
        self.assertEqual((decision.goal, decision.orders), (None, (bridle.OrderAnswer("Stay out of dock.", True),)))
        self.agent.cancel()
        self.assertEqual(self.agent.tick(FACTS).goal, "DELIVER")

    def test_stands_until_each_issuer_cancels(self) -> None:
        for issuer in ("day", "night"):
            self.agent.order("halt", issuer=issuer)
        self.agent.cancel(issuer="day")
        self.assertRaises(bridle.RefusedError, self.agent.cancel, "halt")
        self.assertEqual(([o.issuer for o in self.agent.standing], self.agent.tick(FACTS).goal), (["night"], None))
        self.agent.override("halt", supervisor="chief", owner="night")
        decision = self.agent.tick(FACTS)
        self.assertEqual(decision.goal, "DELIVER")
        self.assertEqual(decision.orders, (bridle.OrderAnswer("cancel halt", True, "chief", "night"),))

    def test_protected_history_is_discarded_only_by_name(self) -> None:
        self.agent.tick(FACTS)
        snapshot, expected = self.agent.snapshot(), bridle.StateChanges(restarted=("since(battery < 5)",))
        policy = bridle.Policy(COURIER.read_text().replace("or doing", "or since(battery < 5) < 9 or doing"))
        self.assertRaises(bridle.RefusedError, bridle.Agent, policy, snapshot=snapshot)
        self.assertEqual(bridle.Agent(policy, snapshot=snapshot, discard=expected.names[0]).restore_changes, expected)
        with self.assertRaises(bridle.RefusedError) as caught:
            self.agent.swap(policy)
        error = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual((error.changes, self.agent.policy), (expected, self.policy))
        self.assertEqual(self.agent.swap(policy, discard=expected.names), expected)

    def test_restart_clears_held_facts_and_halts(self) -> None:
        running = self.agent.tick(FACTS).activation
        restored = bridle.Agent(self.policy, snapshot=self.agent.snapshot())
        restored.restart(50)
        decision = restored.tick(carrying=True, person=9)
        self.assertEqual((decision.goal, decision.halted, decision.activation), (None, (running,), 51))

    def test_refusal_suggests(self) -> None:
        with self.assertRaises(bridle.RefusedError) as caught:
            self.agent.order("hallt")
        self.assertIn("halt", caught.exception.refusal.suggestions)
        self.assertRaises(bridle.RefusedError, self.agent.order, "halt\0 later")

    def test_from_another_thread(self) -> None:
        thread = threading.Thread(target=self.agent.order, args=["halt"])
        thread.start()
        thread.join()
        self.assertEqual(self.agent.tick(FACTS).action, "stop")

    def test_swap_and_snapshot(self) -> None:
        self.agent.order("keep under 0.5")
        bound, source = self.agent.bind("battery", "carrying", "person"), COURIER.read_text()
        with self.assertRaises(bridle.RefusedError):
            self.agent.swap(bridle.Policy(source.replace("keep under", "go at")))
        self.agent.swap(bridle.Policy(source.replace("fact battery", "fact wet: bool\nfact battery")))
        other_agent = bridle.Agent(self.agent.policy, snapshot=self.agent.snapshot())
        self.assertEqual(bound(80, True, 9).args["speed"], 0.5)
        self.assertEqual(other_agent.tick(FACTS, wet=False).args["speed"], 0.5)
        self.assertRaises(bridle.BridleError, bridle.Agent, self.policy, snapshot=b"")


class LifetimeTests(AgentTestCase):
    def test_closed_agent(self) -> None:
        self.agent.close()
        self.agent.close()
        self.assertRaisesRegex(bridle.BridleError, "closed", self.agent.tick)
        self.assertRaises(bridle.BridleError, self.agent.order, "halt")

    def test_recording_is_not_overwritten(self) -> None:
        path = self.directory / "run.replay"
        path.write_text("mine")
        self.assertRaises(FileExistsError, bridle.Agent, self.policy, record=path)
        self.assertEqual(path.read_text(), "mine")
        bridle.Agent(self.policy, record=path, overwrite=True).close()
        self.assertIn(b"bridle recording", path.read_bytes())

    @unittest.skipUnless(Path("/dev/full").exists(), "there is no /dev/full")
    def test_decision_survives_a_full_disk(self) -> None:
        agent = bridle.Agent(self.policy, record="/dev/full", overwrite=True)
        with self.assertRaises(bridle.RecordingError) as caught:
            for _ in range(1_000_000):
                agent.tick(FACTS)
        self.assertEqual(json.loads(caught.exception.decision.to_json())["goal"], "DELIVER")
        self.assertEqual(caught.exception.decision.args, {"speed": 2.0, "to": "dock"})
        self.assertRaises(OSError, agent.close)

    def test_memory_persists_between_runs(self) -> None:
        path = self.directory / "courier.memory"
        with bridle.Agent(self.policy, memory=path) as agent:
            for _ in range(2000):
                if agent.tick(FACTS).option == "main_aisle":
                    agent.outcome("bump")
            self.assertWarns(bridle.BridleWarning, agent.outcome, "bmup")
            agent.swap(bridle.Policy(COURIER.read_text().partition("learn from")[0]))  # it cannot hold the evidence
        with bridle.Agent(self.policy, memory=path) as agent:
            self.assertEqual(agent.tick(FACTS).option, "side_aisle")

    def test_forked_child_gets_an_error(self) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # Python itself warns of the threads
            child = os.fork()
        if child == 0:
            try:
                self.agent.tick(battery=80)
            except bridle.BridleError as error:
                os._exit(0 if "spawn" in str(error) else 1)
            finally:
                os._exit(2)
        self.assertEqual(os.waitpid(child, 0)[1], 0)
