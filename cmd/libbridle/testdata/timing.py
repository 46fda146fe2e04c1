"""Times what timing.c does, through each API, and an empty call. Prints each API's name, nanoseconds and sum."""

import ctypes
import os
import sys
import time
from typing import Any

import bridle

PASSES = 5
BATCH_SIZE = 32  # vectors, few enough to be timed without preemption
UNKNOWN = -9999

path, ints, bools, objects, recording, *orders = sys.argv[1:]
fact_types = {f"N{i}": int for i in range(int(ints))} | {f"B{i}": bool for i in range(int(bools))}


def parse_facts(line: str) -> dict[str, Any]:
    values = iter(map(int, line.split()))
    facts: dict[str, Any] = {
        name: None if (v := next(values)) == UNKNOWN else fact_type(v) for name, fact_type in fact_types.items()
    }
    if int(objects):
        facts["seen"] = [{"id": number, "distance": next(values)} for number in values]
    return facts


agent = bridle.Agent(bridle.Policy.load(path), record=recording or None, overwrite=True)
for order in orders:
    agent.order(order)
dicts = [*map(parse_facts, sys.stdin)]
rows = [tuple(facts.values()) for facts in dicts]
tick = agent.bind(*dicts[0])

empty_call = ctypes.CDLL(os.environ["BRIDLE_LIBRARY"]).bridle_compatible
empty_call.argtypes, empty_call.restype = (ctypes.c_int, ctypes.c_int), ctypes.c_bool


def run_empty(vectors: list[Any]) -> int:
    for _ in vectors:
        empty_call(1, 0)
    return 0


def run_bound(vectors: list[Any]) -> int:
    total = 0
    for row in vectors:
        args = tick(*row).args
        if "speed" in args:
            total += args["speed"]
    return total


def run_named(vectors: list[Any]) -> int:
    total = 0
    for facts in vectors:
        args = agent.tick(facts).args
        if "speed" in args:
            total += args["speed"]
    return total


benchmarks = {run_empty: rows, run_bound: rows, run_named: dicts}
best_ns: dict[Any, dict[int, int]] = {benchmark: {} for benchmark in benchmarks}
for start in [*range(0, len(rows), BATCH_SIZE)] * PASSES:
    for benchmark, vectors in benchmarks.items():
        batch = vectors[start : start + BATCH_SIZE]
        start_ns = time.perf_counter_ns()
        benchmark(batch)
        elapsed_ns = time.perf_counter_ns() - start_ns
        best_ns[benchmark][start] = min(best_ns[benchmark].get(start, elapsed_ns), elapsed_ns)
for benchmark, vectors in benchmarks.items():
    print(
        "py-" + benchmark.__name__.removeprefix("run_"),
        sum(best_ns[benchmark].values()) / len(rows),
        benchmark(vectors),
    )
