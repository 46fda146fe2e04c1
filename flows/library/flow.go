// Package library stores admitted queries, procedures and policies, each signed with the user's key. docs/library.md describes
// it.
package library

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/flows/query"
	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/runtime"
)

// Kind is the language of a flow.
type Kind string

// The kinds of flow.
const (
	Query     Kind = "query"
	Procedure Kind = "procedure"
	Policy    Kind = "policy"
)

// Kinds lists every Kind.
var Kinds = []Kind{Query, Procedure, Policy}

// Extension returns the file extension of a flow of kind k.
func (k Kind) Extension() string {
	return map[Kind]string{Query: ".query", Procedure: procedure.Extension, Policy: ".bridle"}[k]
}

// Validate returns an error unless k is one of Kinds.
func (k Kind) Validate() error {
	if !slices.Contains(Kinds, k) {
		return fmt.Errorf("a flow is a query, a procedure or a policy, not %.40q", k)
	}
	return nil
}

// DetectKind returns the kind of source from its file extension, or else from its first word.
func DetectKind(source procedure.Source) Kind {
	if i := slices.IndexFunc(Kinds, func(k Kind) bool { return k.Extension() == strings.ToLower(filepath.Ext(source.File)) }); i >= 0 {
		return Kinds[i]
	}
	for line := range strings.Lines(source.Text) {
		line = strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(line, "rows"):
			return Query
		case strings.HasPrefix(line, "procedure"):
			return Procedure
		case line != "" && line[0] != '#':
			return Policy
		}
	}
	return Policy
}

// Draft is a flow that is not yet admitted.
type Draft struct {
	Kind Kind
	// Name is the library name of a query or a policy. A procedure uses its declared name, and so does a policy by default.
	Name string
	procedure.Source
	// Tables holds the tables on which a query is admitted.
	Tables []query.Table
	// Unbound stores the tables' names without their paths, so each caller must supply the files.
	Unbound bool

	release1Library *Library // the library that holds the flow, if its signature file has version 1
}

// Flow is an admitted flow. Only the field that matches its Kind is set.
type Flow struct {
	Draft
	Answer    *query.Answer // the answer at admission; nil for a flow opened from the library
	Procedure *procedure.Procedure
	Policy    *runtime.Policy
}

// RefusalError is the error for a query that is not admitted.
type RefusalError struct{ *query.Answer }

func (r RefusalError) Error() string { return fmt.Sprintf("%s: %s", r.Status, r.FormatReason()) }

// Admit runs the checks for the kind of draft. An invalid draft gives a procedure.Problems or a RefusalError.
func Admit(ctx context.Context, draft Draft, find procedure.Finder) (flow *Flow, err error) {
	flow = &Flow{Draft: draft}
	switch draft.Kind {
	case Query:
		flow.Answer, err = query.Ask(ctx, query.Question{File: draft.File, Text: draft.Text, Tables: draft.Tables})
		if err == nil && !flow.Answer.IsAdmitted() {
			err = RefusalError{flow.Answer}
		}
	case Procedure:
		flow.Procedure, err = draft.loadProcedure(find)
		if err == nil {
			flow.Name = flow.Procedure.Name()
		}
	case Policy:
		flow.Policy, err = draft.loadPolicy()
		if err == nil && draft.Name == "" {
			flow.Name = flow.Policy.Name()
		}
	default:
		err = draft.Kind.Validate()
	}
	if err != nil {
		return nil, err
	}
	return flow, nil
}

// PrepareFlow is Admit, except that a query is checked later, on each call of Ask.
func (d Draft) PrepareFlow(find procedure.Finder) (*Flow, error) {
	if d.Kind == Query {
		return &Flow{Draft: d}, nil
	}
	return Admit(context.Background(), d, find)
}

// GetDescription returns a procedure's description, or else the leading comments of the source.
func (f *Flow) GetDescription() string {
	if f.Procedure != nil && f.Procedure.Program().Description != "" {
		return f.Procedure.Program().Description
	}
	var words []string
	for line := range strings.Lines(f.Text) {
		comment, ok := strings.CutPrefix(strings.TrimSpace(line), "#")
		if !ok {
			break
		}
		words = append(words, strings.Fields(comment)...)
	}
	return strings.Join(words, " ")
}

// OverrideTables returns the tables of a query, with its first ones replaced by overrides.
func (f *Flow) OverrideTables(overrides []query.Table) []query.Table {
	return slices.Concat(overrides, f.Tables[min(len(overrides), len(f.Tables)):])
}

// Ask answers the query over tables, and repeats all seven checks.
func (f *Flow) Ask(ctx context.Context, tables []query.Table) (*query.Answer, error) {
	for _, table := range tables {
		if table.Path == "" && table.Stream == nil {
			return nil, fmt.Errorf("%s needs the table %s, and no file has been named for it", f.Name, table.Name)
		}
	}
	return query.Ask(ctx, query.Question{File: f.File, Text: f.Text, Tables: tables})
}

// Decide runs one tick of a new agent on facts, which may include orders, and returns the JSON that "bridle run" would print.
func (f *Flow) Decide(facts json.RawMessage) (json.RawMessage, error) {
	agent := f.Policy.NewAgent()
	var unknownFactsErr error
	if err := wire.NewFeeder(agent, func(warning string) { unknownFactsErr = errors.Join(unknownFactsErr, errors.New(warning)) }).Feed(facts); err != nil || unknownFactsErr != nil {
		return nil, errors.Join(err, unknownFactsErr)
	}
	decision, err := agent.Tick()
	return wire.AppendAnswer(nil, decision, false), err
}
