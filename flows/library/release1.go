package library

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/runtime"
)

// This file selects the meanings of release 1 for a flow whose signature file has version 1.

func (d Draft) loadPolicy() (*runtime.Policy, error) {
	if d.release1Library != nil {
		return runtime.LoadRelease1(d.File, d.Text) // release 1 proved its invariants before it signed it
	}
	return runtime.Load(d.File, d.Text)
}

func (d Draft) loadProcedure(find procedure.Finder) (*procedure.Procedure, error) {
	if findRelease1 := d.getRelease1Finder(); findRelease1 != nil {
		return procedure.LoadRelease1(d.Source, findRelease1)
	}
	if err := d.validateForCurrentMeanings(); err != nil {
		return nil, err
	}
	return procedure.Load(d.Source, find)
}

// getRelease1Finder returns the finder for the callees of d if d and all of them have version 1, and otherwise nil.
func (d Draft) getRelease1Finder() procedure.Finder {
	if d.release1Library == nil {
		return nil
	}
	hasCurrentCallee := false
	find := func(name string) (procedure.Source, error) {
		callee, err := d.release1Library.readVerifiedProcedure(name)
		hasCurrentCallee = hasCurrentCallee || err == nil && callee.release1Library == nil
		return callee.Source, err
	}
	_, _ = procedurelang.CheckRelease1(d.Source, find) // this only visits the callees; loading reports any error
	if hasCurrentCallee {
		return nil
	}
	return find
}

var stringOrCommentPattern = regexp.MustCompile(`["“”„][^"“”„\n]*["“”„]|#.*`)

// validateForCurrentMeanings returns an error if d has version 1 and contains a division, whose result would change.
func (d Draft) validateForCurrentMeanings() error {
	if d.release1Library == nil || !strings.Contains(stringOrCommentPattern.ReplaceAllString(d.Text, ""), "/") {
		return nil
	}
	return fmt.Errorf("%s was signed by release 1, in which / truncates, and is used with a newer procedure, in which / is exact: "+
		"write div(a, b) where it must truncate, and keep it again", d.Name)
}
