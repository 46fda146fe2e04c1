"""Print the expected rows of TestTimesAndPercentilesMatchPython: one line of JSON for each CSV file in sys.argv."""

import csv
import json
import statistics
import sys
from datetime import datetime, timedelta, timezone
from fractions import Fraction
from pathlib import Path


def parse_time(text: str, offset_hours: float = 0) -> datetime:
    return datetime.fromisoformat(text).astimezone(timezone(timedelta(hours=offset_hours)))


def compute_quantile(values: list[Fraction], numerator: int, denominator: int) -> Fraction:
    if len(values) == 1:
        return values[0]
    return statistics.quantiles(values, n=denominator, method="inclusive")[numerator - 1]


def reduce_group(bucket: datetime, rows: list[dict[str, str]]) -> dict[str, str]:
    values = [Fraction(row["x"]) for row in rows]
    ends = [parse_time(row["end"]) for row in rows]
    durations = [parse_time(row["end"]) - parse_time(row["start"]) for row in rows]
    result = {
        "bucket": bucket.isoformat(),
        "median": statistics.median(values),
        "p95": compute_quantile(values, 19, 20),
        "eighth": compute_quantile(values, 1, 8),
        "elapsed": Fraction(sum(durations, timedelta()) // timedelta(milliseconds=1), 1000),
        "earlier": sum(duration > timedelta() for duration in durations),
        "months": sum(end.month for end in ends),
        "days": sum(parse_time(row["end"], -8).day for row in rows),
        "hours": sum(end.hour for end in ends),
        "minutes": sum(end.minute for end in ends),
        "seconds": sum(end.second for end in ends),
        "mornings": sum(parse_time(row["end"], 1).hour < 12 for row in rows),
        "last": max(ends).strftime("%Y-%m-%dT%H:%M:00Z"),
    }
    return {name: str(value) for name, value in result.items()}


for path in sys.argv[1:]:
    groups: dict[datetime, list[dict[str, str]]] = {}
    with Path(path).open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            start = parse_time(row["start"], 5.5)
            bucket = start.replace(hour=start.hour // 6 * 6, minute=0, second=0, microsecond=0)
            groups.setdefault(bucket, []).append(row)
    print(json.dumps([reduce_group(bucket, rows) for bucket, rows in sorted(groups.items())]))
