package main

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

// Each program records one tick into the file that its argument names.
func TestCAndPythonRecordTheSameTimeAndShapes(t *testing.T) {
	const expected = `"time":"2027-01-08T13:03:00.25Z","$draw":[{"circle":[3,4,0.5],"color":"#ff0000","label":"target","fill":true},` +
		`{"line":[0,0,3,4],"layer":"path"},{"point":[1,2]},{"at":[5,6],"label":"dock"}],"$background":{"shapes":[{"polygon":[0,0,3,4,9,0]}],"y_down":true}}`
	cPath, pythonPath := filepath.Join(t.TempDir(), "c.replay"), filepath.Join(t.TempDir(), "python.replay")
	policyPath := filepath.Join(repositoryRoot, "examples/first/guard.bridle")
	runCommand(t, newCommand(t, compileProgram(t, "testdata/draw.c"), policyPath, cPath), "")
	runCommand(t, newPythonCommand(t, "testdata/draw.py", policyPath, pythonPath), "")
	for _, path := range []string{cPath, pythonPath} {
		var exported bytes.Buffer
		r := runtime.Must(replays.Open(path))
		err := r.ExportJSONL(0, &exported)
		if err != nil || r.Close() != nil || !strings.Contains(exported.String(), expected) {
			t.Errorf("%s holds %s, expected %s: %v", filepath.Base(path), &exported, expected, err)
		}
	}
}
