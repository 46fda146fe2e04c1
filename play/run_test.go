package play

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/memory/store"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/warehouse"
)

// newWarehouseConfig returns a game with a hazard to learn from, and a memory file in a new directory.
func newWarehouseConfig(t *testing.T, tickLimit int) Config {
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	world := NewWarehouseWorld(runtime.Must(warehouse.New(warehouse.Config{Hazard: warehouse.Centre})))
	session := SessionConfig{Policy: warehouse.Policy(), MemoryPath: filepath.Join(t.TempDir(), "memory"), Warn: func(message string) { t.Log(message) }}
	return Config{SessionConfig: session, World: world, TickLimit: tickLimit}
}

func stepGame(t *testing.T, game *Game, tickCount int) {
	t.Helper()
	for range tickCount {
		if err := game.Step(); err != nil {
			t.Fatal(err)
		}
	}
}

func countSavedTrials(path string) (trialCount int64) {
	for _, situation := range runtime.Must(store.Read(path)).Evidence.Situations {
		for _, option := range situation.Options {
			trialCount += option.Trials
		}
	}
	return trialCount
}

func countAgentTrials(game *Game) (trialCount int64) {
	for _, agent := range game.Agents {
		for _, situation := range agent.Memory().Situations {
			for _, option := range situation.Options {
				trialCount += option.Trials
			}
		}
	}
	return trialCount
}

// Autosaves run by the clock, so a later attempt is deterministic only if they have no effect on the final file.
func TestTheMemoryFileDoesNotDependOnWhenItWasSaved(t *testing.T) {
	var files [][]byte
	for _, saveInterval := range []int{2400, 800, 30} {
		config := newWarehouseConfig(t, NoTickLimit)
		config.Drive = func(_ context.Context, session *Session, game *Game) (err error) {
			for err == nil && game.TickCount < 2400 {
				stepGame(t, game, saveInterval)
				err = session.saveMemory(&game.agentMutex)
			}
			return err
		}
		runtime.Must(Run(t.Context(), config))
		files = append(files, runtime.Must(os.ReadFile(config.MemoryPath)))
		if countSavedTrials(config.MemoryPath) == 0 || !bytes.Equal(files[0], files[len(files)-1]) {
			t.Errorf("saving every %d ticks gives an empty or a different file", saveInterval)
		}
	}
}

func TestAPausedGameIsSaved(t *testing.T) {
	config := newWarehouseConfig(t, NoTickLimit)
	config.Drive = func(_ context.Context, _ *Session, game *Game) error {
		stepGame(t, game, 200)
		expected := countAgentTrials(game)
		for start := time.Now(); expected == 0 || countSavedTrials(config.MemoryPath) != expected; time.Sleep(20 * time.Millisecond) {
			if time.Since(start) > time.Minute {
				t.Fatalf("the file has %d trials, expected %d", countSavedTrials(config.MemoryPath), expected)
			}
		}
		return nil
	}
	runtime.Must(Run(t.Context(), config))
}

func TestASwapAndASwapBackLoseNoEvidence(t *testing.T) {
	config := newWarehouseConfig(t, NoTickLimit)
	renamed := runtime.Must(runtime.Load("renamed.bridle", strings.ReplaceAll(config.Policy.Source(), "DELIVER", "CARRY")))
	var expected int64
	config.Drive = func(_ context.Context, _ *Session, game *Game) error {
		stepGame(t, game, 200)
		expected = countAgentTrials(game)
		return errors.Join(game.SwapPolicy(renamed), game.SwapPolicy(config.Policy))
	}
	runtime.Must(Run(t.Context(), config))
	if actual := countSavedTrials(config.MemoryPath); actual != expected || expected == 0 {
		t.Errorf("the file has %d trials, expected %d", actual, expected)
	}
}

func TestARefusedOrderCreatesNoFile(t *testing.T) {
	config := newWarehouseConfig(t, 10)
	directory := filepath.Dir(config.MemoryPath)
	config.RecordingPath, config.Orders = filepath.Join(directory, "run.replay"), []string{"halt", "robot 99: halt"}
	if game, err := Run(t.Context(), config); game != nil || err == nil || len(runtime.Must(os.ReadDir(directory))) > 0 {
		t.Errorf("got the error %v, and the files %v", err, runtime.Must(os.ReadDir(directory)))
	}
}

func TestAControllerDecidesTheTickCount(t *testing.T) {
	errFinished := errors.New("finished")
	for _, test := range []struct {
		tickLimit, expectedTicks int
		expectedErr              error
		expectedOutcome          fighter.Outcome
	}{{NoTickLimit, 5, errFinished, fighter.Stopped}, {3, 3, context.Canceled, fighter.Timeout}} {
		config := newWarehouseConfig(t, test.tickLimit)
		config.Controller = func(_ *runtime.Agent, tick func(context.Context) (runtime.Decision, error)) error {
			for expected := range int64(5) {
				decision, err := tick(t.Context())
				if err != nil {
					return err
				}
				if decision.Tick() != expected {
					t.Errorf("got tick %d, expected %d", decision.Tick(), expected)
				}
			}
			return errFinished
		}
		game, err := Run(t.Context(), config)
		if !errors.Is(err, test.expectedErr) || game.TickCount != test.expectedTicks || game.Outcome != test.expectedOutcome {
			t.Errorf("%+v: %s after %d ticks: %v", test, game.Outcome, game.TickCount, err)
		}
	}
}
