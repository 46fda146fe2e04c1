package main

import (
	"testing"

	"github.com/bridle/bridle/internal/need"
)

func TestEye(t *testing.T) {
	t.Parallel()
	need.Program(t, "dsda-doom")
	runGameScript(t, "eye.txtar", "doom/doom1.wad")
}
