{
  "format": "bridle flow",
  "version": 1,
  "kind": "policy",
  "name": "ratio",
  "sha256": "d6b3cf97ec9e96ce6d7416f6c4ffee4250a66ebcf62b9f6002aad3cbda959fb6",
  "signature": "Anhh5IhN7S915uA4rv8RXRD+0OmINY8keKLL2K4wVy30FRHivKC7YMw9CPQtp7c5+ff8UnBF7xd5CNRvkaESAA=="
}
