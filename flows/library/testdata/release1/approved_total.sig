{
  "format": "bridle flow",
  "version": 1,
  "kind": "query",
  "name": "approved_total",
  "sha256": "c5ee4d54575a878430e2aa65bc2518e9a8519cd414da51312594d5b5816bb61e",
  "tables": [
    {
      "name": "invoices",
      "path": "/tmp/invoices.csv",
      "decimal": "point",
      "dates": "dmy"
    }
  ],
  "signature": "7qr5Lg6BYeyPR2PBBIIkYsGRPnchWM9WALXTIbT1SqhAabqivm9jDFZrdmO842uqGDZgSeYsW6TlCYadTECZCA=="
}
