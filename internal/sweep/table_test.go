package sweep_test

import (
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/sweep"
	"github.com/bridle/bridle/sim/fighter"
)

func TestFormatTableUsesMedianOfClearedGames(t *testing.T) {
	newGame := func(skill int, outcome fighter.Outcome, seconds int) sweep.Game {
		return sweep.Game{
			Label: "E1M1", Skill: skill, Outcome: outcome, Ticks: seconds * fighter.TicksPerSecond,
			PlayTime: time.Duration(seconds) * 5 * time.Millisecond, SlowestTick: time.Duration(seconds) * 10 * time.Microsecond,
		}
	}
	table := sweep.FormatTable(sweep.GroupRows([]sweep.Game{
		newGame(3, fighter.Cleared, 80), newGame(3, fighter.Died, 1), newGame(3, fighter.Cleared, 50), newGame(3, fighter.Timeout, 900),
		newGame(4, fighter.Stopped, 10),
	}))
	const expected = "| E1M1 | 3 | 2 of 4 | 1 | 1 | 0 | 1:05 | 200× | 9.0 ms |\n| E1M1 | 4 | 0 of 1 | 0 | 0 | 1 |  | 200× | 0.1 ms |\n"
	if !strings.HasSuffix(table, expected) {
		t.Errorf("got\n%s", table)
	}
}
