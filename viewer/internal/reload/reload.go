// Package reload swaps a policy file into running agents after each save.
package reload

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/internal/policyfile"
	"github.com/bridle/bridle/runtime"
)

// DiscardCommand is typed in the order box to repeat a swap that was refused because it would lose history.
const DiscardCommand = "@discard"

// SwapFunc swaps policy into agents, on the terms of runtime.Agent.SwapDiscarding.
type SwapFunc func(policy *runtime.Policy, discard ...string) (runtime.StateChanges, error)

// Reloader watches the files of one policy.
type Reloader struct {
	// Err is why the last save was not swapped in, or nil.
	Err error

	path          string
	load          func(path string) (*runtime.Policy, error)
	watcher       policyfile.Watcher
	historyAtRisk []string // the history that the refused swap would lose
}

// New watches the policy at path, which load reads.
func New(path string, load func(path string) (*runtime.Policy, error)) *Reloader {
	r := &Reloader{path: path, load: load}
	r.watcher.AddPaths(path)
	r.watchParents()
	return r
}

// watchParents also watches the files that the policy extends, even those that are missing or do not load.
func (r *Reloader) watchParents() {
	source, err := policyfile.Read(r.path)
	if err != nil {
		return // a later save is still detected
	}
	// Only the names matter here. Swap reports any problem.
	_, _ = runtime.LoadUnprovenWithParents(r.path, source, func(child, path string) (string, []byte, error) {
		name, source, err := policyfile.ReadParent(child, path)
		r.watcher.AddPaths(name)
		return name, source, err
	})
}

// Poll advances the clock by elapsed, and reports whether a file has been saved.
func (r *Reloader) Poll(elapsed time.Duration) bool { return r.watcher.Poll(elapsed) }

// CanDiscard reports whether the last swap was refused only because it would lose history.
func (r *Reloader) CanDiscard() bool { return r.historyAtRisk != nil }

// Swap loads the policy and passes it to swap, unless it equals current. If isDiscarding is set, the swap may lose the history
// for which the previous one was refused. It returns the zero Result if nothing was swapped.
func (r *Reloader) Swap(current *runtime.Policy, swap SwapFunc, isDiscarding bool) Result {
	var discard []string
	if isDiscarding {
		discard = r.historyAtRisk
	}
	policy, err := r.load(r.path)
	r.Err, r.historyAtRisk = err, nil
	r.watchParents()
	if err != nil || policy.HasSameSources(current) {
		return Result{}
	}
	changes, err := swap(policy, discard...)
	switch names := changes.Names(); {
	case err != nil && len(names) > 0:
		r.historyAtRisk, r.Err = names, fmt.Errorf("%w\nType %s to swap it in and discard that history", err, DiscardCommand)
	case err != nil:
		r.Err = err
	default:
		return Result{filepath.Base(policy.File()), names}
	}
	return Result{}
}

// Result describes a completed swap.
type Result struct {
	fileName    string
	lostHistory []string
}

// FormatResults returns one message that names the files of results and the history that they lost, or "" if none was swapped.
func FormatResults(results ...Result) string {
	var fileNames, lostHistory []string
	for _, result := range results {
		if result.fileName != "" {
			fileNames = append(fileNames, result.fileName)
		}
		for _, name := range result.lostHistory {
			if !slices.Contains(lostHistory, name) {
				lostHistory = append(lostHistory, name)
			}
		}
	}
	if fileNames == nil {
		return ""
	}
	message := fileNames[0] + " is swapped in."
	if last := len(fileNames) - 1; last > 0 {
		message = strings.Join(fileNames[:last], ", ") + " and " + fileNames[last] + " are swapped in."
	}
	if lostHistory != nil {
		message += " History dropped or restarted: " + strings.Join(lostHistory, ", ") + "."
	}
	return message
}
