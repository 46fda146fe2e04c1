{
  "format": "bridle flow",
  "version": 1,
  "kind": "procedure",
  "name": "level",
  "sha256": "50bd1d769cd9ba181c0a3ff07bf71ce62b239935f03c6186fa27bb35c8990517",
  "signature": "vcyII1KZ+NoZ4yeGAVG8VmvZARcsDA3+SXb0SS685Q1o2j5vzs0A+DgE9M0FPA3IajTp6G9evSyobBClmXG+CA=="
}
