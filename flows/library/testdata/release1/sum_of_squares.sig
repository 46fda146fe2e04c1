{
  "format": "bridle flow",
  "version": 1,
  "kind": "procedure",
  "name": "sum_of_squares",
  "sha256": "14362c9bd239828b8724e2dbd4decbf5098c53fc27fbf65d5f68aeec512f5c44",
  "signature": "DN2eq4WaERcIk2+rUtAJs70yDGNHsNjuUn2uFvGe8tfjVvErQ/TsPdwPWWYoyBc2wNxnUwH1+T1YSIW3SNzuDQ=="
}
