{
  "format": "bridle flow",
  "version": 1,
  "kind": "procedure",
  "name": "square",
  "sha256": "d45e60dd00cb949e07963822872926431e8b04d7f64e93174389adff14fd4307",
  "signature": "BCOMMfWVFReiEES3t/tyuzmPlTjvQ4QxQE3KVpx5NkdyOak6HXW3rmFa01YdsE1DMe2XCir2om38VrpLBWbKAA=="
}
