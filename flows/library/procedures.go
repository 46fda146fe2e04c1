package library

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/internal/diagram"
	"github.com/bridle/bridle/internal/lang/procedurelang"
)

// locateProcedure is LocateFlow, with an error unless the flow called name is a procedure.
func (l Library) locateProcedure(name string) (Draft, procedure.Finder, error) {
	draft, find, err := l.LocateFlow(name)
	if err == nil && draft.Kind != Procedure {
		err = fmt.Errorf("%s is a %s, not a procedure", name, draft.Kind)
	}
	return draft, find, err
}

// LoadProcedure admits the procedure called name, which is a file or a flow of the library.
func (l Library) LoadProcedure(name string) (*procedure.Procedure, error) {
	draft, find, err := l.locateProcedure(name)
	if err != nil {
		return nil, err
	}
	return draft.loadProcedure(find)
}

// DrawProcedure returns the SVG diagram of the procedure called name. If name is a run log, the diagram highlights the run's path.
// It runs no proof, since a diagram helps to debug a proof that fails.
func (l Library) DrawProcedure(name string) (string, error) {
	draft, find, err := l.locateProcedure(name)
	if errors.Is(err, procedure.ErrIsLog) {
		return drawLog(name)
	}
	if err != nil {
		return "", err
	}
	check := procedurelang.Check
	if findRelease1 := draft.getRelease1Finder(); findRelease1 != nil {
		check, find = procedurelang.CheckRelease1, findRelease1
	}
	program, err := check(draft.Source, find)
	if err != nil {
		return "", err
	}
	return diagram.RenderSVG(program, nil), nil
}

func drawLog(path string) (string, error) {
	log, err := procedure.ReadLog(path)
	if err != nil {
		return "", err
	}
	program, err := log.Program()
	if err != nil {
		return "", err
	}
	return diagram.RenderSVG(program, log.Entries), nil
}

// RunProcedure runs p. If start has no log and the run waits or is interrupted, its log is saved in the library's
// runs directory, so that the completed steps are not lost.
func (l Library) RunProcedure(ctx context.Context, p *procedure.Procedure, start procedure.Start, world procedure.Environment) (*procedure.Result, error) {
	result, err := p.Run(ctx, start, world)
	if start.Log != "" || result == nil || len(result.Entries) == 0 || err == nil && result.Status != procedure.Waiting {
		return result, err
	}
	path := filepath.Join(l.GetRunsDirectory(), p.Name()+"-"+strings.ToLower(rand.Text())+".log")
	if saveErr := result.SaveLog(path); saveErr != nil {
		return result, errors.Join(err, fmt.Errorf("the run stopped at %s, and its log cannot be saved: %w", result.Step, saveErr))
	}
	return result, err
}
