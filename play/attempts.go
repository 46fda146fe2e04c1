package play

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bridle/bridle/internal/scratch"
	"github.com/bridle/bridle/memory/store"
	"github.com/bridle/bridle/sim/fighter"
)

// MaxAttempts is the largest attemptLimit of RunAttempts.
const MaxAttempts = 10000

// Attempt is one point of a learning curve.
type Attempt struct {
	Outcome       fighter.Outcome `json:"outcome"`
	TickCount     int             `json:"ticks"`
	DeliveryCount *int            `json:"deliveries,omitempty"` // set only in the warehouse, which has no exit to reach
	FailureCount  int64           `json:"failures"`             // added to the memory by this attempt
	RuleCount     int             `json:"rules"`                // in the memory after this attempt
	RecordingPath string          `json:"recording,omitempty"`
}

func (a Attempt) isSuccess() bool {
	return a.Outcome == fighter.Cleared || a.DeliveryCount != nil && a.FailureCount == 0
}

// AttemptPath returns the recording path of the attempt with the given number: run.replay, run-2.replay, and so on.
func AttemptPath(path string, number int) string {
	if path == "" || number == 1 {
		return path
	}
	extension := filepath.Ext(path)
	return fmt.Sprint(strings.TrimSuffix(path, extension), "-", number, extension)
}

// RunAttempts calls runGame until a game succeeds, at most attemptLimit times. Each call gets config with its own recording
// path and a shared memory file, which is temporary if config names none. runGame returns a nil game if it has no result.
// The attempts before an error are returned with it.
func RunAttempts(ctx context.Context, config SessionConfig, attemptLimit int, runGame func(SessionConfig) (*Game, error)) ([]Attempt, error) {
	if config.MemoryPath == "" {
		directory, remove, err := scratch.CreateDirectory(os.TempDir())
		if err != nil {
			return nil, err
		}
		defer remove()
		config.MemoryPath = filepath.Join(directory, "memory")
	}
	var attempts []Attempt
	firstPath := config.RecordingPath
	for number := 1; number <= attemptLimit && ctx.Err() == nil; number++ {
		config.RecordingPath = AttemptPath(firstPath, number)
		failuresBefore, _, err := countMemory(config.MemoryPath)
		if err != nil {
			return attempts, err
		}
		game, gameErr := runGame(config)
		if game == nil {
			return attempts, gameErr
		}
		failuresAfter, ruleCount, err := countMemory(config.MemoryPath)
		attempt := Attempt{
			Outcome: game.Outcome, TickCount: game.TickCount, FailureCount: failuresAfter - failuresBefore,
			RuleCount: ruleCount, RecordingPath: config.RecordingPath,
		}
		if world, ok := game.world.(*warehouseWorld); ok {
			attempt.DeliveryCount = new(world.simulator.Summary().Deliveries)
		}
		attempts = append(attempts, attempt)
		if err := errors.Join(gameErr, err); err != nil || attempt.isSuccess() {
			return attempts, err
		}
	}
	return attempts, nil
}

// countMemory counts the failures and the rules in the memory file at path. A missing file has none.
func countMemory(path string) (failureCount int64, ruleCount int, err error) {
	contents, err := store.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, 0, nil
	}
	for _, situation := range contents.Evidence.Situations {
		for _, option := range situation.Options {
			failureCount += option.Failures
		}
	}
	return failureCount, len(contents.Evidence.Rules()), err
}
