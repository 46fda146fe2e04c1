{
  "format": "bridle flow",
  "version": 1,
  "kind": "procedure",
  "name": "split",
  "sha256": "4851b02f8b97d42b5503c171b85f30aa892c8db9ceeaf0e344911b4e019c1091",
  "signature": "B/HNvbB7JOp+04ldf/B7J4d2f/LQpX8hIJBYxmjBnBjkVaLoAKaNwSE8DEPdgHA57pw8lubfSnNqLh2gAzCiBQ=="
}
