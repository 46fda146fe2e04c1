package library

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/internal/replace"
	"github.com/bridle/bridle/internal/spell"
)

// Library is a directory of flows. Each has a source file and a signature file.
type Library struct {
	Directory string
	KeyFile   string
}

// New returns the library in directory, signed with keyFile. An empty argument defaults to $BRIDLE_LIBRARY or
// $BRIDLE_KEY_FILE, and then to a path in the user's configuration directory.
func New(directory, keyFile string) Library {
	configDirectory, _ := os.UserConfigDir() // if there is none, the paths are relative to the working directory
	return Library{
		Directory: cmp.Or(directory, os.Getenv("BRIDLE_LIBRARY"), filepath.Join(configDirectory, "bridle", "library")),
		KeyFile:   cmp.Or(keyFile, os.Getenv("BRIDLE_KEY_FILE"), filepath.Join(configDirectory, "bridle", "signing.key")),
	}
}

// GetRunsDirectory returns the default directory for run logs.
func (l Library) GetRunsDirectory() string { return filepath.Join(l.Directory, "runs") }

var validNamePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)

// reservedNames holds the names of the MCP server's built-in tools.
var reservedNames = []string{"describe", "propose", "why"}

func validateName(name string) error {
	if !validNamePattern.MatchString(name) || slices.Contains(reservedNames, name) {
		return fmt.Errorf("%.80q cannot name a flow: use up to 64 ASCII letters, digits, _ and -, and none of %s", name, strings.Join(reservedNames, ", "))
	}
	return nil
}

func (l Library) getPath(name, extension string) string {
	return filepath.Join(l.Directory, name+extension)
}

// listSourceFiles returns the paths of the existing source files for name, of any kind.
func (l Library) listSourceFiles(name string) (paths []string) {
	for _, kind := range Kinds {
		if _, err := os.Lstat(l.getPath(name, kind.Extension())); err == nil {
			paths = append(paths, l.getPath(name, kind.Extension()))
		}
	}
	return paths
}

// Keep admits draft, signs it and stores it. A procedure's callees must already be in the library. Unless overwrite is set, it
// fails with fs.ErrExist if the name is in use.
func (l Library) Keep(ctx context.Context, draft Draft, overwrite bool) (*Flow, error) {
	draft.release1Library = nil // a new signature has the current meanings
	flow, err := Admit(ctx, draft, l.FindProcedure)
	if err != nil {
		return nil, err
	}
	if err := validateName(flow.Name); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(l.Directory, 0o777); err != nil {
		return nil, err
	}
	// Without the lock, two processes could store the source of one with the signature of the other.
	lock := flock.New(filepath.Join(l.Directory, ".lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR)) // NFS needs write access
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close() //nolint:errcheck // the lock is also released at exit
	if l.listSourceFiles(flow.Name) != nil && !overwrite {
		return nil, nameExistsError(flow.Name)
	}
	flow.File = l.getPath(flow.Name, flow.Kind.Extension())
	return flow, l.writeFlow(flow)
}

type nameExistsError string

func (name nameExistsError) Error() string {
	return "the library already has a flow named " + string(name)
}
func (nameExistsError) Unwrap() error { return fs.ErrExist }

// writeFlow stores flow so that the old or the new version is valid after a crash at any step.
func (l Library) writeFlow(flow *Flow) error {
	signaturePath, pendingPath := l.getPath(flow.Name, signatureExtension), l.getPath(flow.Name, pendingSignatureExtension)
	if _, verifyErr := l.verifyFlow(flow.Name, pendingSignatureExtension); verifyErr == nil {
		// An earlier call was interrupted before its final rename.
		if err := os.Rename(pendingPath, signaturePath); err != nil {
			return err
		}
	}
	signature, err := l.signFlow(flow)
	if err == nil {
		err = replace.File(pendingPath, signature)
	}
	if err == nil {
		err = replace.File(flow.File, []byte(flow.Text))
	}
	if err == nil {
		err = os.Rename(pendingPath, signaturePath)
	}
	for _, path := range l.listSourceFiles(flow.Name) {
		if err == nil && path != flow.File {
			err = os.Remove(path)
		}
	}
	return err
}

// readVerifiedDraft returns the flow called name if its signature is valid.
func (l Library) readVerifiedDraft(name string) (Draft, error) {
	if err := validateName(name); err != nil {
		return Draft{}, err
	}
	if l.listSourceFiles(name) == nil {
		return Draft{}, fmt.Errorf("the library has no flow %s; %s", name, spell.Hint(name, l.ListNames()))
	}
	if draft, err := l.verifyFlow(name, pendingSignatureExtension); err == nil {
		return draft, nil
	}
	return l.verifyFlow(name, signatureExtension)
}

// LocateFlow reads name, which is a file or a flow of the library. The returned finder resolves callees: for a file, in the
// file's directory and then in the library.
func (l Library) LocateFlow(name string) (Draft, procedure.Finder, error) {
	if _, err := os.Stat(name); validNamePattern.MatchString(name) && (err != nil || l.listSourceFiles(name) != nil) {
		draft, err := l.readVerifiedDraft(name)
		return draft, l.FindProcedure, err
	}
	source, err := procedure.ReadSource(name)
	draft := Draft{Kind: DetectKind(source), Source: source}
	if draft.Kind == Query {
		draft.Name = strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
	}
	return draft, func(callee string) (procedure.Source, error) {
		source, err := procedure.NewSiblingFinder(name)(callee)
		if errors.Is(err, fs.ErrNotExist) && l.listSourceFiles(callee) != nil {
			return l.FindProcedure(callee)
		}
		return source, err
	}, err
}

// FindProcedure is the procedure.Finder for the signed procedures of the library.
func (l Library) FindProcedure(name string) (procedure.Source, error) {
	draft, err := l.readVerifiedProcedure(name)
	if err == nil {
		err = draft.validateForCurrentMeanings()
	}
	return draft.Source, err
}

func (l Library) readVerifiedProcedure(name string) (Draft, error) {
	draft, err := l.readVerifiedDraft(name)
	if err == nil && draft.Kind != Procedure {
		err = fmt.Errorf("%s is a %s", name, draft.Kind)
	}
	return draft, err
}

// Open returns the flow called name if its signature is valid. A procedure is proved again, since a callee may have been
// replaced.
func (l Library) Open(name string) (*Flow, error) {
	draft, err := l.readVerifiedDraft(name)
	if err != nil {
		return nil, err
	}
	return draft.PrepareFlow(l.FindProcedure)
}

// ListNames returns the sorted names of the flows in the directory, without verifying their signatures.
func (l Library) ListNames() (names []string) {
	entries, _ := os.ReadDir(l.Directory) // a missing directory is an empty library
	for _, entry := range entries {
		for _, kind := range Kinds {
			if name, ok := strings.CutSuffix(entry.Name(), kind.Extension()); ok {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Listing describes a flow of the library, or the reason why it is refused.
type Listing struct {
	Name        string `json:"name"`
	Kind        Kind   `json:"kind,omitempty"`
	Description string `json:"about,omitempty"`
	Refusal     string `json:"refused,omitempty"`
	Flow        *Flow  `json:"-"`
}

// SelectProcedures returns the valid procedures among listings.
func SelectProcedures(listings []Listing) (results []*procedure.Procedure) {
	for _, listing := range listings {
		if listing.Kind == Procedure {
			results = append(results, listing.Flow.Procedure)
		}
	}
	return results
}

// List opens every flow.
func (l Library) List() []Listing {
	results := []Listing{}
	for _, name := range l.ListNames() {
		if flow, err := l.Open(name); err != nil {
			results = append(results, Listing{Name: name, Refusal: err.Error()})
		} else {
			results = append(results, Listing{name, flow.Kind, flow.GetDescription(), "", flow})
		}
	}
	return results
}
