package locate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/spell"
	"github.com/bridle/bridle/replays"
)

// AgentError reports an agent's name that is missing or matches no agent.
type AgentError struct{ error }

// listRecordings returns the recordings directly in directory, in the order of their numbers.
func listRecordings(directory string) (paths []string) {
	names, _ := fs.Glob(os.DirFS(directory), "*.replay") // the pattern is valid
	countDigits := func(name string) int { return len(name) - len(strings.TrimLeft(name, "0123456789")) }
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(countDigits(a), countDigits(b)) })
	for _, name := range names {
		paths = append(paths, filepath.Join(directory, name))
	}
	return paths
}

// listAgentRecordings returns the files that may hold agent, oldest first. path is a recording, a directory of recordings,
// a directory with one of those for each agent, or a state directory.
func listAgentRecordings(path, agent string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	directory := filepath.Join(path, "recordings")
	entries, err := os.ReadDir(directory)
	if err != nil {
		if paths := listRecordings(path); paths != nil {
			return paths, nil
		}
		directory = path
		entries, err = os.ReadDir(directory)
	}
	var names, lastPaths []string
	for _, entry := range entries {
		name, unescapeErr := url.PathUnescape(entry.Name())
		if paths := listRecordings(filepath.Join(directory, entry.Name())); unescapeErr == nil && paths != nil {
			if name == agent {
				return paths, nil
			}
			names = append(names, name)
			lastPaths = paths
		}
	}
	switch {
	case err != nil:
		return nil, err
	case len(names) == 0:
		return nil, fmt.Errorf("%s is a directory with no recordings: name a recording, a state directory, or the recordings.folder of the mapping file", path)
	case agent != "":
		return nil, &AgentError{fmt.Errorf("%s has no recording of %q; %s", path, agent, spell.Hint(agent, names))}
	case len(names) > 1:
		return nil, &AgentError{fmt.Errorf("name one of the %d agents in %s, from %q to %q", len(names), path, names[0], names[len(names)-1])}
	}
	return lastPaths, nil
}

// openTrack calls use with the recording at path, and the location of the first tick of agent in it.
func openTrack(path, agent string, use func(*replays.Recording, Location) error) error {
	r, err := replays.Open(path)
	if err != nil {
		return err
	}
	track, err := r.Find(agent)
	if err == nil {
		t := r.Tracks()[track]
		err = use(r, Location{Path: path, Agent: t.Name, Track: track, Tick: t.First})
	} else if len(r.Tracks()) > 0 {
		err = &AgentError{err}
	}
	return errors.Join(err, r.Close())
}

// visitTracks calls visit as openTrack does, for each recording of agent in path. It skips the files that fail, such as one that a crash
// left empty. skippedErr is the error of the last of those, and err is the same if every file fails.
func visitTracks(path, agent string, visit func(*replays.Recording, Location) error) (skippedErr, err error) {
	paths, err := listAgentRecordings(path, agent)
	if err != nil {
		return nil, err
	}
	failureCount := 0
	for _, file := range paths {
		if err := openTrack(file, agent, visit); err != nil {
			skippedErr = err
			failureCount++
		}
	}
	if failureCount == len(paths) {
		return nil, skippedErr
	}
	return skippedErr, nil
}
