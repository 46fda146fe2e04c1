package library

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"sync"
	"testing"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/runtime"
)

func newDraftVersion(n int) Draft {
	return Draft{Kind: Procedure, Source: procedure.Source{Text: fmt.Sprintf("\ufeffprocedure p \"%d\"\r\nmilestone m\r\n", n)}}
}

// The test creates the files that a crash would leave after each step of a replacement.
func TestAFlowStaysValidAtEachStepOfItsReplacement(t *testing.T) {
	l := newLibrary(t)
	expectVersion := func(expected string) {
		t.Helper()
		if flow, err := l.Open("p"); err != nil || flow.GetDescription() != expected {
			t.Fatalf("%+v, %v", flow, err)
		}
	}
	firstVersion := runtime.Must(l.Keep(t.Context(), newDraftVersion(1), false))
	next := runtime.Must(Admit(t.Context(), newDraftVersion(2), nil))
	requireNoError(t, os.WriteFile(l.getPath("p", pendingSignatureExtension), runtime.Must(l.signFlow(next)), 0o644))
	expectVersion("1")
	requireNoError(t, os.WriteFile(firstVersion.File, []byte(next.Text), 0o644))
	expectVersion("2")
	thirdVersion := runtime.Must(Admit(t.Context(), newDraftVersion(3), nil))
	thirdVersion.File = l.getPath("nowhere/p", ".flow")
	if l.writeFlow(thirdVersion) == nil {
		t.Fatal("the text was written")
	}
	expectVersion("2")
	runtime.Must(l.Keep(t.Context(), newDraftVersion(4), true))
	expectVersion("4")
}

func TestOneOfConcurrentKeepsOfANameSucceeds(t *testing.T) {
	l, errs := newLibrary(t), make([]error, 8)
	var waitGroup sync.WaitGroup
	for i := range errs {
		waitGroup.Go(func() { _, errs[i] = l.Keep(t.Context(), newDraftVersion(i), false) })
	}
	waitGroup.Wait()
	winner := runtime.Must(l.Open("p")).GetDescription()
	for i, err := range errs {
		if isWinner := winner == fmt.Sprint(i); isWinner && err != nil || !isWinner && !errors.Is(err, fs.ErrExist) {
			t.Errorf("%s won, and %d got %v", winner, i, err)
		}
	}
}

// After any edit of its source, its signature file or the key, a flow either opens unchanged or fails to open.
func FuzzFiles(f *testing.F) {
	l := Library{f.TempDir(), f.TempDir() + "/signing.key"}
	paths := []string{runtime.Must(l.Keep(f.Context(), loadExampleDraft("approved_total.query"), false)).File, l.getPath("total", signatureExtension), l.KeyFile}
	// Each fuzzer process has its own key, so an input describes an edit and not a complete file.
	original := runtime.Must(l.Open("total"))
	for selector := range paths {
		f.Add([]byte(" "), uint16(40), uint8(0), uint8(selector))
		f.Add([]byte(`"version":99999999999,`), uint16(1), uint8(1), uint8(selector))
	}
	f.Fuzz(func(t *testing.T, insert []byte, position uint16, deleteCount, selector uint8) {
		path := paths[int(selector)%len(paths)]
		originalBytes := runtime.Must(os.ReadFile(path))
		offset := int(position) % len(originalBytes)
		requireNoError(t, os.WriteFile(path, fmt.Appendf(nil, "%s%s%s", originalBytes[:offset], insert, originalBytes[min(offset+int(deleteCount), len(originalBytes)):]), 0o600))
		flow, err := l.Open("total")
		requireNoError(t, os.WriteFile(path, originalBytes, 0o600))
		if err == nil && !reflect.DeepEqual(flow, original) {
			t.Errorf("it opens as %+v", flow)
		}
	})
}
