package library

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/flows/query"
	"github.com/bridle/bridle/runtime"
)

const examplesDirectory = "../../examples/flows/"

var update = flag.Bool("update", false, "rewrite the golden signature file")

func newLibrary(t *testing.T) Library {
	return Library{filepath.Join(t.TempDir(), "flows"), filepath.Join(t.TempDir(), "keys", "signing.key")}
}

func loadExampleDraft(file string) Draft {
	source := runtime.Must(procedure.ReadSource(examplesDirectory + file))
	draft := Draft{Kind: DetectKind(source), Source: source}
	if draft.Kind == Query {
		draft.Name, draft.Tables = "total", []query.Table{{Path: examplesDirectory + "invoices.csv"}}
	}
	return draft
}

func requireNoError(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func replaceInFile(path, pattern, replacement string) error {
	return os.WriteFile(path, []byte(strings.Replace(string(runtime.Must(os.ReadFile(path))), pattern, replacement, 1)), 0o644)
}

func TestEachKindIsKeptAndCalled(t *testing.T) {
	l := newLibrary(t)
	for _, file := range []string{"approved_total.query", "square.flow", "sum_of_squares.flow", "inspector.bridle"} {
		runtime.Must(l.Keep(t.Context(), loadExampleDraft(file), false))
	}
	if info := runtime.Must(os.Stat(l.KeyFile)); info.Mode().Perm() != 0o600 {
		t.Errorf("the key has the mode %v", info.Mode())
	}
	total := runtime.Must(l.Open("total"))
	if answer := runtime.Must(total.Ask(t.Context(), total.Tables)); answer.Value != "1600.45" || total.GetDescription() != "The total value of the approved invoices" {
		t.Errorf("%+v", answer)
	}
	result := runtime.Must(runtime.Must(l.Open("sum_of_squares")).Procedure.Run(t.Context(), procedure.Start{Inputs: []byte(`{"a":3,"b":4}`)}, &procedure.Host{}))
	if string(result.Outputs) != `{"sum":25}` {
		t.Errorf("%+v", result)
	}
	if decision := runtime.Must(runtime.Must(l.Open("inspector")).Decide([]byte(`{"person":0}`))); !strings.Contains(string(decision), `"goal":"YIELD"`) {
		t.Error(string(decision))
	}
	if _, err := l.Keep(t.Context(), loadExampleDraft("square.flow"), false); !errors.Is(err, fs.ErrExist) {
		t.Error(err)
	}
}

func TestAModifiedFlowIsRefusedByName(t *testing.T) {
	for expected, corrupt := range map[string]func(l Library) error{
		"total is refused: it was edited":  func(l Library) error { return replaceInFile(l.getPath("total", ".query"), "approved\"", "pending\"") },
		"total is refused: it is unsigned": func(l Library) error { return os.Remove(l.getPath("total", ".sig")) },
		"total is refused: its signature does": func(l Library) error {
			return replaceInFile(l.getPath("total", ".sig"), "flows/invoices", "flows/claims")
		},
		"total is refused: its signature does not match its name and your key": func(l Library) error {
			err := os.Remove(l.KeyFile)
			runtime.Must(loadOrCreateKey(l.KeyFile))
			return err
		},
		"total is refused: its signature file cannot": func(l Library) error { return replaceInFile(l.getPath("total", ".sig"), "{", "") },
		"total has a signature file of version 3": func(l Library) error {
			return replaceInFile(l.getPath("total", ".sig"), `"version": 2`, `"version": 3`)
		},
		"chmod 600":                        func(l Library) error { return os.Chmod(l.KeyFile, 0o644) },
		"square is refused: it was edited": func(l Library) error { return replaceInFile(l.getPath("square", ".flow"), "Multiply", "Add") },
		"copy is refused: its signature does not": func(l Library) error {
			return errors.Join(os.Link(l.getPath("total", ".query"), l.getPath("copy", ".query")), os.Link(l.getPath("total", ".sig"), l.getPath("copy", ".sig")))
		},
	} {
		l := newLibrary(t)
		for _, file := range []string{"approved_total.query", "square.flow", "sum_of_squares.flow"} {
			runtime.Must(l.Keep(t.Context(), loadExampleDraft(file), false))
		}
		requireNoError(t, corrupt(l))
		refused := map[string]string{}
		for _, listing := range l.List() {
			refused[listing.Name] = listing.Refusal
		}
		// A caller of an edited procedure is refused too.
		if !strings.Contains(refused["total"]+refused["copy"]+refused["sum_of_squares"], expected) {
			t.Errorf("expected %q: %v", expected, refused)
		}
	}
}

func TestOnlyAdmittedFlowsWithValidNamesAreKept(t *testing.T) {
	l, invalidDraft := newLibrary(t), loadExampleDraft("approved_total.query")
	invalidDraft.Text = "rows | sum(amont)"
	drafts := []Draft{invalidDraft, loadExampleDraft("sum_of_squares.flow")}
	for _, name := range []string{"", "../total", "why"} {
		draft := loadExampleDraft("approved_total.query")
		draft.Name = name
		drafts = append(drafts, draft)
	}
	for _, draft := range drafts {
		if _, err := l.Keep(t.Context(), draft, false); err == nil || l.ListNames() != nil {
			t.Errorf("%q was kept: %v", draft.Name, l.ListNames())
		}
	}
}

// writeZeroSeedKey writes the Ed25519 key whose seed is all zeros, which signed the golden files, to path.
func writeZeroSeedKey(t *testing.T, path string) {
	der := runtime.Must(x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))))
	requireNoError(t, os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), 0o600))
}

func TestTheGoldenSignatureFile(t *testing.T) {
	l, draft := newLibrary(t), loadExampleDraft("approved_total.query")
	writeZeroSeedKey(t, l.KeyFile)
	draft.Unbound = true
	runtime.Must(l.Keep(t.Context(), draft, false))
	actual := runtime.Must(os.ReadFile(l.getPath("total", ".sig")))
	if *update {
		requireNoError(t, os.WriteFile("testdata/total.sig", actual, 0o644))
	}
	if string(actual) != string(runtime.Must(os.ReadFile("testdata/total.sig"))) {
		t.Errorf("the format has changed: %s", actual)
	}
}
