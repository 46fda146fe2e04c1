// Package need lets a test depend on an outside program or on outside data.
// Where that is missing the test skips, except in CI, where it fails.
package need

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Program returns the path of an installed program.
func Program(t testing.TB, name string) string {
	t.Helper()
	// Debian keeps game engines in a directory that is often not on PATH.
	for _, candidate := range []string{name, "/usr/games/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Missing(t, "install "+name+" to run this test")
	return ""
}

// Data returns the path of a file in the directory named by BRIDLE_TEST_DATA.
func Data(t testing.TB, name string) string {
	t.Helper()
	directory := os.Getenv("BRIDLE_TEST_DATA")
	path := filepath.Join(directory, name)
	if _, err := os.Stat(path); directory == "" || err != nil {
		Missing(t, "set BRIDLE_TEST_DATA to a directory that holds "+name+" to run this test")
	}
	return path
}

// Missing skips the test with the message remedy, or fails it in CI.
func Missing(t testing.TB, remedy string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(remedy)
	}
	t.Skip(remedy)
}
