"""A stub for the shop's order system in returns.flow."""
import json
import sys

orders = {
    "R-100001": {"delivered": "2027-01-05", "price": "49.95", "earlier_claims": 0},
    "R-100002": {"delivered": "2027-01-05", "price": "120.05", "earlier_claims": 1},
    "R-100003": {"delivered": "2027-01-10", "price": "80.00", "earlier_claims": None},
    "R-100004": {"delivered": "2027-01-10", "price": "15.00", "earlier_claims": 0},
}
print(json.dumps(orders.get(json.load(sys.stdin)["reads"]["claim"], {"failure": "no_such_order"})))
