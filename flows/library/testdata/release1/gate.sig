{
  "format": "bridle flow",
  "version": 1,
  "kind": "policy",
  "name": "gate",
  "sha256": "c0383cd3f30fde4f37f2a5361b6a2f8ef799de554a685f67cf8cce57bed561b5",
  "signature": "Pk8zzy59xduZ1lLyjmNysbTmXjmyjcpP2Vs/0gBkP4pZYAN7m+PeuA+btXg+IMQkj6E/k3ct0I3lXRjzHcEgCA=="
}
