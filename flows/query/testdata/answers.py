"""Computes the expected results of peers_test.go with Python's decimal: one line of JSON for each table."""
import csv
import decimal
import json
import sys
from decimal import Decimal
from pathlib import Path

exact = decimal.Context(prec=500)


def format_decimal(n: Decimal | None) -> str | None:
    return None if n is None else format(n.copy_abs() if n == 0 else n, "f")


def sum_exactly(values: list[Decimal]) -> Decimal | None:
    with decimal.localcontext(exact):
        return sum(values) if values else None


for path in sys.argv[1:]:
    with Path(path).open(newline="") as table:
        rows = [(r["kind"], Decimal(r["a"]), Decimal(r["b"])) for r in csv.DictReader(table) if r["a"] and r["b"]]
    answers = []
    for kind in sorted({kind for kind, _, _ in rows}):
        pairs = [(a, b) for k, a, b in rows if k == kind]
        answers.append({
            "kind": kind,
            "sum": format_decimal(sum_exactly([a for a, _ in pairs])),
            "mean": format_decimal(sum_exactly([a for a, _ in pairs]) / len(pairs)),
            "products": format_decimal(sum_exactly([exact.subtract(exact.multiply(a, b), b) for a, b in pairs])),
            "quotients": format_decimal(sum_exactly([a / b for a, b in pairs if b])),
            "least": format_decimal(min(exact.add(a, b) for a, b in pairs)),
            "less": str(sum(a < b for a, b in pairs)),
        })
    print(json.dumps(answers))
