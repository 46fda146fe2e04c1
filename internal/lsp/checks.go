package lsp

import (
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/policylang"
	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/internal/lang/syntax"
	"github.com/bridle/bridle/internal/prove"
	"github.com/bridle/bridle/internal/scenario"
	"github.com/bridle/bridle/runtime"
)

// checkResult holds the problems of a document. They may lie in the files that it reads.
type checkResult struct {
	errors, warnings core.Problems
	// runProofs is the slow part of the check, and is nil if it cannot run. Its result is meaningless once isCancelled is set.
	runProofs func(isCancelled *atomic.Bool) checkResult
}

func toProblems(err error) core.Problems {
	problems, _ := errors.AsType[core.Problems](err)
	return problems
}

func newProofBudget(isCancelled *atomic.Bool) prove.Budget {
	return prove.NewBudget(prove.MaxSteps).WithCancellation(isCancelled)
}

// checkDocument parses and type-checks d, as the commands do.
func (s *snapshot) checkDocument(d *document) checkResult {
	switch d.language {
	case procedureLanguage:
		program, err := procedurelang.Check(d.getSource(), s.newCalleeFinder(d))
		if err != nil {
			return checkResult{errors: toProblems(err)}
		}
		return checkResult{runProofs: func(isCancelled *atomic.Bool) checkResult {
			return checkResult{errors: procedure.ProveWithin(program, newProofBudget(isCancelled))}
		}}
	case scenarioLanguage:
		return s.checkScenarios(d)
	}
	program, err := policylang.CheckWithParents(d.getSource(), s.readParent)
	if err != nil {
		return checkResult{errors: toProblems(err)}
	}
	return checkResult{runProofs: func(isCancelled *atomic.Bool) checkResult {
		policy, err := compilePolicy(program)
		if err == nil {
			_, err = policy.ProveWithin(newProofBudget(isCancelled))
		}
		if err != nil {
			return checkResult{errors: toProblems(err)}
		}
		return checkResult{warnings: policy.WarningsWithin(newProofBudget(isCancelled))}
	}}
}

func compilePolicy(program *core.Program) (*runtime.Policy, error) {
	var files []runtime.SourceFile
	for _, file := range program.ListFiles() {
		files = append(files, runtime.SourceFile{Name: file.File, Text: file.Text})
	}
	return runtime.LoadSources(files)
}

func (s *snapshot) checkScenarios(d *document) checkResult {
	source := d.getSource()
	skipCheck := func(cause, hint string) checkResult {
		return checkResult{warnings: core.Problems{source.Problem(syntax.FirstLine, "these scenarios are not checked: "+cause, hint)}}
	}
	policyDocument, err := s.readPolicyOf(d)
	if err != nil {
		return skipCheck(err.Error(), "the scenarios of courier.bridle are in courier.scenarios, in the same directory")
	}
	program, err := policylang.CheckWithParents(policyDocument.getSource(), s.readParent)
	if err != nil {
		return skipCheck(fmt.Sprintf("%s has errors", filepath.Base(policyDocument.path)), "fix its errors first")
	}
	if _, err := scenario.Parse(source, program); err != nil {
		return checkResult{errors: toProblems(err)}
	}
	return checkResult{runProofs: func(isCancelled *atomic.Bool) checkResult {
		policy, err := compilePolicy(program)
		if err == nil {
			err = scenario.RunUntilCancelled(policy, source, isCancelled)
		}
		return checkResult{errors: toProblems(err)}
	}}
}
