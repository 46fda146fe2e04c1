{
  "format": "bridle flow",
  "version": 2,
  "kind": "query",
  "name": "total",
  "sha256": "c5ee4d54575a878430e2aa65bc2518e9a8519cd414da51312594d5b5816bb61e",
  "tables": [
    {
      "name": "invoices.csv"
    }
  ],
  "signature": "MkRxwDCJpatGvqEyA77Ge4JHCKFfSPZUENsKvCGPVVevdoAXQ0FFxmrTitN7BCAN7y18+82IH3CsAzJkwQ+TDg=="
}
