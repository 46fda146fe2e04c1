package sweep

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/sim/fighter"
)

// Row holds the aggregate results of a group of games.
type Row struct {
	Label   string `json:"label"`
	Skill   int    `json:"skill,omitempty"`
	Games   int    `json:"games"`
	Cleared int    `json:"cleared"`
	Died    int    `json:"died"`
	Timeout int    `json:"timeout"`
	Stopped int    `json:"stopped"`
	// MedianTicks is the median length of the cleared games.
	MedianTicks    int           `json:"median_ticks"`
	RealTimeFactor int           `json:"times_real_time"`
	SlowestTick    time.Duration `json:"slowest_tick_ns"`
}

// GroupRows returns one row for each consecutive group of games with the same label and skill.
func GroupRows(games []Game) []Row {
	var rows []Row
	for len(games) > 0 {
		count := 1
		for count < len(games) && games[count].Label == games[0].Label && games[count].Skill == games[0].Skill {
			count++
		}
		row := SummarizeGames(games[0].Label, games[:count])
		row.Skill = games[0].Skill
		rows, games = append(rows, row), games[count:]
	}
	return rows
}

// SummarizeGames returns the row of games, named label.
func SummarizeGames(label string, games []Game) Row {
	row := Row{Label: label, Games: len(games)}
	counts := map[fighter.Outcome]*int{
		fighter.Cleared: &row.Cleared, fighter.Died: &row.Died, fighter.Timeout: &row.Timeout, fighter.Stopped: &row.Stopped,
	}
	var clearedTicks []int
	var gameTime, elapsed time.Duration
	for _, game := range games {
		*counts[game.Outcome]++
		if game.Outcome == fighter.Cleared {
			clearedTicks = append(clearedTicks, game.Ticks)
		}
		gameTime, elapsed = gameTime+time.Duration(game.Ticks)*time.Second/fighter.TicksPerSecond, elapsed+game.PlayTime
		row.SlowestTick = max(row.SlowestTick, game.SlowestTick)
	}
	slices.Sort(clearedTicks)
	if len(clearedTicks) > 0 {
		row.MedianTicks = (clearedTicks[(len(clearedTicks)-1)/2] + clearedTicks[len(clearedTicks)/2]) / 2
	}
	row.RealTimeFactor = int(gameTime / max(elapsed, 1))
	return row
}

// CheckClearRate returns an error if fewer than minPercent of the row's games were cleared.
func (r Row) CheckClearRate(minPercent int) error {
	if 100*r.Cleared < minPercent*r.Games {
		return fmt.Errorf("%d of %d games were cleared, which is under %d%%", r.Cleared, r.Games, minPercent)
	}
	return nil
}

// FormatDuration formats ticks as minutes and seconds.
func FormatDuration(ticks int) string {
	seconds := (ticks + fighter.TicksPerSecond/2) / fighter.TicksPerSecond
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}

// FormatTable formats rows as a Markdown table.
func FormatTable(rows []Row) string {
	var table strings.Builder
	table.WriteString("| Games | Skill | Cleared | Died | Timeout | No route | Median time | Speed | Slowest tic |\n")
	table.WriteString("|---|--:|--:|--:|--:|--:|--:|--:|--:|\n")
	for _, row := range rows {
		skill, median := "", ""
		if row.Skill > 0 {
			skill = fmt.Sprint(row.Skill)
		}
		if row.Cleared > 0 {
			median = FormatDuration(row.MedianTicks)
		}
		fmt.Fprintf(&table, "| %s | %s | %d of %d | %d | %d | %d | %s | %d× | %.1f ms |\n",
			row.Label, skill, row.Cleared, row.Games, row.Died, row.Timeout, row.Stopped, median, row.RealTimeFactor, row.SlowestTick.Seconds()*1000)
	}
	return table.String()
}
