// Package procedure admits and runs procedures. Their contracts are proved before a run, and each run has a log from which it
// resumes and replays. docs/procedures.md describes the language.
package procedure

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bridle/bridle/internal/bom"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/internal/lang/querylang"
	"github.com/bridle/bridle/internal/policyfile"
	"github.com/bridle/bridle/internal/prove"
	"github.com/bridle/bridle/internal/spell"
	"github.com/bridle/bridle/replays"
)

// Extension is the file extension of a procedure.
const Extension = ".flow"

type (
	// Source is a source text with its file name.
	Source = core.Source
	// Finder returns the source of a procedure that another calls.
	Finder = procedurelang.Finder
	// Problems is the error for a procedure that is not admitted. It lists every diagnostic.
	Problems = core.Problems
)

// Procedure is an admitted procedure. It is immutable, and safe for concurrent runs.
type Procedure struct {
	program    *procedurelang.Procedure
	isRelease1 bool // it has the meanings of release 1
	// Proved is the number of proved claims. Assumptions lists the premises of those proofs.
	Proved      int
	Assumptions []Assumption
}

// Assumption is a premise of the proofs, which each run checks.
type Assumption struct {
	Where   string `json:"where"`
	Claim   string `json:"claim"`
	Checked string `json:"checked"`
}

// Load type-checks the procedure in source and its callees, and proves their contracts. find may be nil.
func Load(source Source, find Finder) (*Procedure, error) {
	return addProofs(loadWithoutProof(source, find, false))
}

// LoadRelease1 is Load with the meanings of release 1, for sources that release 1 stored.
func LoadRelease1(source Source, find Finder) (*Procedure, error) {
	return addProofs(loadWithoutProof(source, find, true))
}

func loadWithoutProof(source Source, find Finder, isRelease1 bool) (*Procedure, error) {
	check := procedurelang.Check
	if isRelease1 {
		check = procedurelang.CheckRelease1
	}
	program, err := check(source, find)
	return &Procedure{program: program, isRelease1: isRelease1}, err
}

// addProofs proves the contracts of p, unless err is set.
func addProofs(p *Procedure, err error) (*Procedure, error) {
	if err != nil {
		return nil, err
	}
	if problems := p.proveContracts(prove.NewBudget(prove.MaxSteps)); problems != nil {
		return nil, problems
	}
	return p, nil
}

// LoadFile is Load for the file at path. Callees are files in the same directory.
func LoadFile(path string) (*Procedure, error) {
	source, err := ReadSource(path)
	if err != nil {
		return nil, err
	}
	return Load(source, NewSiblingFinder(path))
}

// NewSiblingFinder returns a Finder that reads procedures from the directory of path.
func NewSiblingFinder(path string) Finder {
	return func(name string) (Source, error) {
		return ReadSource(filepath.Join(filepath.Dir(path), name+Extension))
	}
}

// ErrIsLog is the error of ReadSource for a run log.
var ErrIsLog = errors.New("is the log of a run: resume or replay it")

// ReadSource reads the text file at path, in UTF-8 or in UTF-16 with a byte-order mark.
func ReadSource(path string) (Source, error) {
	data, err := policyfile.Read(path)
	if errors.Is(err, syscall.EISDIR) {
		return Source{}, fmt.Errorf("%s is a directory: name a file in it", path)
	} else if replays.IsJournal(data) {
		return Source{}, fmt.Errorf("%s %w", path, ErrIsLog)
	}
	if err == nil {
		data, err = io.ReadAll(bom.NewReader(bytes.NewReader(data)))
	}
	if len(data) > core.MaxSource {
		return Source{}, fmt.Errorf("%s is larger than %d MiB", path, core.MaxSource>>20)
	}
	return Source{File: path, Text: string(data)}, err
}

// Name returns the declared name of the procedure.
func (p *Procedure) Name() string { return p.program.Name }

// Program returns the type-checked procedure, which callers must not modify.
func (p *Procedure) Program() *procedurelang.Procedure { return p.program }

// iterateSteps yields the statements of the procedure and of its callees.
func (p *Procedure) iterateSteps(yield func(*procedurelang.Statement) bool) {
	for _, definition := range p.program.All {
		for statement := range procedurelang.Statements(definition.Body) {
			if !yield(statement) {
				return
			}
		}
	}
}

// ValidateInputNames returns an error for each name in provided that is not an input, and resembles an input that is absent.
// Such a typo would otherwise leave an optional input missing with no error.
func (p *Procedure) ValidateInputNames(provided []string) (err error) {
	absent := core.Names(p.program.Role(procedurelang.RoleInput))
	var unknownNames []string
	for _, name := range slices.Sorted(slices.Values(provided)) {
		if i := slices.IndexFunc(absent, func(input string) bool {
			return querylang.NormalizeColumnName(input) == querylang.NormalizeColumnName(name)
		}); i >= 0 {
			absent = slices.Delete(absent, i, i+1)
		} else {
			unknownNames = append(unknownNames, name)
		}
	}
	for _, name := range unknownNames {
		if suggestion, ok := spell.Likely(name, absent); ok {
			err = errors.Join(err, fmt.Errorf("%s has no input %.80q; did you mean %s? If not, remove it or give %[3]s too", p.Name(), name, suggestion))
		}
	}
	return err
}

// describeWrites returns the type of each artifact that statement writes, keyed by its path in the answer.
func describeWrites(statement *procedurelang.Statement) map[string]string {
	types := map[string]string{}
	for _, artifact := range statement.Writes {
		path := statement.GetAnswerPath(&artifact.Field).Text
		types[path] = artifact.Declared
		if artifact.Type.Enum != nil {
			types[path] += " (" + strings.Join(artifact.Type.Enum.Members, ", ") + ")"
		}
	}
	return types
}

func extractFacts(artifacts []*procedurelang.Artifact) []*core.Fact {
	facts := make([]*core.Fact, len(artifacts))
	for i, artifact := range artifacts {
		facts[i] = artifact.Fact
	}
	return facts
}

func (p *Procedure) addAssumption(location, claim, checkedWhen string) {
	p.Assumptions = append(p.Assumptions, Assumption{location, claim, checkedWhen})
}

// listAssumptions appends the assumptions about the inputs and external answers of definition.
func (p *Procedure) listAssumptions(definition *procedurelang.Procedure) {
	addAssumptions := func(location string, artifacts []*procedurelang.Artifact, claims []*core.Expr, checkedWhen string) {
		for _, artifact := range artifacts {
			p.addAssumption(location, artifact.Name+" is "+artifact.Declared, checkedWhen)
		}
		for _, claim := range claims {
			p.addAssumption(location, definition.Quote(claim.Span), checkedWhen)
		}
	}
	if definition == p.program {
		addAssumptions(definition.Name, definition.Role(procedurelang.RoleInput), definition.Requires, "as the run starts")
	}
	for statement := range procedurelang.Statements(definition.Body) {
		if statement.HasExternalResult() {
			claims := slices.DeleteFunc(append([]*core.Expr{statement.Until}, statement.Ensures...), func(expr *core.Expr) bool { return expr == nil })
			addAssumptions(definition.Name+"."+statement.Name, statement.Writes, claims, fmt.Sprintf("as it enters from the %s lane", statement.Lane))
		}
	}
}
