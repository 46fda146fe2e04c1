"""Answers each line of facts as `bridle run` does, but from Python's own values."""

import json
import sys

import bridle

with bridle.Agent(bridle.Policy.load(sys.argv[1])) as agent:
    for line in sys.stdin:
        decision = agent.tick(json.loads(line))
        expected = json.loads(decision.to_json())
        for key in ("tick", "goal", "option", "object", "action", "args", "activation"):
            assert getattr(decision, key) == expected.get(key), key
        for key in ("admissible", "alongside", "orders", "refusals"):
            assert len(getattr(decision, key)) == len(expected.get(key, ())), key
        assert (list(decision.started), list(decision.halted)) == (expected["started"], expected["halted"])
        assert [c.activation for c in decision.alongside] == [c["activation"] for c in expected.get("alongside", ())]
        print(decision.to_json())
