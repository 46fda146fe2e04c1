"""Drives a Jackal through BARN worlds in PyBullet. The policy makes every choice; this program senses and moves."""

import argparse
import csv
import json
import math
import re
import sys
import time
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path

import bridle
import numpy as np

from physics import Array, Pose, Simulation
from sensors import SensorModel

# The rules of the BARN Challenge.
START = Pose(np.array((-2.25, 3.0)), math.pi / 2)
GOAL = np.array((-2.25, 13.0))
GOAL_RADIUS, TIMEOUT_SECONDS = 1.0, 100.0

TICK_SECONDS = 0.05


@dataclass(frozen=True)
class Result:
    world: int
    outcome: str  # reached, collided or timeout
    seconds: float


def get_wheel_command(decision: bridle.Decision) -> tuple[float, float]:
    """Returns the linear speed (m/s) and the angular speed (rad/s) that decision commands."""
    match decision:
        case bridle.Decision("drive", {"speed": speed, "turn": turn}):
            return speed, math.radians(turn)
        case bridle.Decision("spin", {"turn": turn}):
            return 0, math.radians(turn)
        case bridle.Decision("reverse", {"speed": speed}):
            return -speed, 0
    return 0, 0


def run_episode(agent: bridle.Agent, robot: Simulation, real_time: bool) -> tuple[str, float]:
    sensors, start_time = SensorModel(START.position, GOAL), time.monotonic()
    for tick in range(1, round(TIMEOUT_SECONDS / TICK_SECONDS) + 1):
        decision = agent.tick(sensors.compute_facts(robot.get_pose(), robot.get_speed(), robot.scan_lidar()))
        robot.drive(*get_wheel_command(decision), TICK_SECONDS)
        if robot.has_collided or math.dist(robot.get_pose().position, GOAL) <= GOAL_RADIUS:
            return "collided" if robot.has_collided else "reached", round(tick * TICK_SECONDS, 2)
        if real_time:
            time.sleep(max(start_time + tick * TICK_SECONDS - time.monotonic(), 0))
    return "timeout", TIMEOUT_SECONDS


def read_worlds(path: Path) -> dict[int, Array]:
    """Returns the cylinder centres by world number, from the CSV file at path with the columns world, x and y."""
    worlds: dict[int, list[tuple[float, float]]] = {}
    with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        rows = csv.reader(re.sub("[;\t]", ",", line) for line in file)
        nonempty_rows = (cells for row in rows if any(cells := [cell.strip().lower() for cell in row]))
        header = next(nonempty_rows, [])
        if not {"world", "x", "y"} <= set(header):
            raise ValueError(f"{path}: the first row must name the columns world, x and y")
        for cells in nonempty_rows:
            try:
                row = dict(zip(header, cells, strict=True))
                centre = np.asarray_chkfinite((float(row["x"]), float(row["y"])))
                worlds.setdefault(int(row["world"]), []).append((centre[0], centre[1]))
            except ValueError:
                message = f"expected a world number, x and y, not {','.join(cells)[:80]!r}"
                raise ValueError(f"{path}:{rows.line_num}: {message}") from None
    if not worlds:
        raise ValueError(f"{path} has no cylinders")
    return {number: np.array(centres) for number, centres in worlds.items()}


def run_worlds(args: argparse.Namespace) -> bool:
    policy, worlds = bridle.Policy.load(args.policy), read_worlds(args.cylinders)
    if missing := set(args.world) - set(worlds):
        raise ValueError(f"{args.cylinders} has no world {min(missing)}; it has {', '.join(map(str, worlds))}")
    if args.record:
        args.record.mkdir(parents=True, exist_ok=True)
    results = []
    for world in args.world or worlds:
        recording = args.record and args.record / f"world-{world}.replay"
        with bridle.Agent(policy, record=recording, overwrite=args.force) as agent:
            for order in args.order:
                agent.order(order)
            with closing(Simulation(worlds[world], START, args.window)) as robot:
                result = Result(world, *run_episode(agent, robot, args.window))
        print(f"world {world}: {result.outcome} after {result.seconds:.1f} s", file=sys.stderr)
        results.append(result)
    times = [result.seconds for result in results if result.outcome == "reached"]
    collisions = sum(result.outcome == "collided" for result in results)
    if args.json:
        print(json.dumps({"reached": len(times), "collisions": collisions, "worlds": list(map(asdict, results))}))
    else:
        mean = f", in {np.mean(times):.1f} s on average" if times else ""
        print(f"reached the goal in {len(times)} of {len(results)} worlds{mean}; collisions: {collisions}")
    return len(times) == len(results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cylinders", type=Path, help="a CSV file with the columns world, x and y")
    parser.add_argument("--world", type=int, action="append", default=[], help="run only this world (repeatable)")
    parser.add_argument("--policy", type=Path, default=Path(__file__).with_name("jackal.bridle"))
    parser.add_argument(
        "--order", action="append", default=[], help="give this order before the first tick (repeatable)"
    )
    parser.add_argument(
        "--record", type=Path, metavar="DIRECTORY", help="write a recording of each world into DIRECTORY"
    )
    parser.add_argument("--force", action="store_true", help="replace recordings that exist")
    parser.add_argument("--window", action="store_true", help="show the simulation in real time")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    try:
        return 0 if run_worlds(parser.parse_args()) else 1
    except (OSError, ValueError, csv.Error, bridle.BridleError) as error:
        print(error, file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
