package orders

import (
	"regexp"
	"time"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
)

var (
	durationSuffix = regexp.MustCompile(`^(.*\S)\s*\bfor\s+([-+]?[\d.,]*\d)\s*(ticks?|ms|milliseconds?|s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?)$`)
	// unitsByInitial has the units that durationSuffix accepts, but for ticks and milliseconds.
	unitsByInitial = map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour}
)

// resolveTimedWords is resolveWords for a text that may end in "for 10 seconds". duration is in ticks, and zero if there is no such suffix.
func (b *Book) resolveTimedWords(text string) (words []string, duration int64, refusal *refusals.Refusal) {
	words, refusal = b.resolveWords(text)
	if refusal != nil || b.program.Release1 || b.hasExactMatch(words) {
		return words, 0, refusal
	}
	parts := durationSuffix.FindStringSubmatch(core.TrimFinalPunctuation(foldText(text)))
	if parts == nil {
		return words, 0, nil
	}
	words, refusal = b.resolveWords(parts[1])
	switch {
	case refusal != nil:
		return nil, 0, refusal
	case len(words) == 2 && words[0] == core.Cancel && words[1] == "all":
		return nil, 0, refuseText(text, "%q is refused: a cancellation is final, so it takes no time", text)
	}
	duration, refusal = b.countTicks(text, replaceDecimalCommas(parts[2]), parts[3])
	return words, duration, refusal
}

func (b *Book) countTicks(text, amount, unitName string) (int64, *refusals.Refusal) {
	unit, period := unitsByInitial[unitName[0]], b.program.TickPeriod
	switch {
	case unitName[0] == 't':
		unit, period = 1, 1
	case period == 0:
		return 0, refuseText(text, "%q is refused: the policy declares no tick, so give the time in ticks, as in \"for 100 ticks\"", text)
	case unitName == "ms" || len(unitName) > len("minutes") && unitName[0] == 'm':
		unit = time.Millisecond
	}
	ticks, ok := core.CountTicks(amount, unit, period)
	if !ok || ticks == 0 {
		return 0, refuseText(text, "%q is refused: the time must be a number above zero, with a point and no comma, and at most %d ticks", text, core.MaxTicks)
	}
	return ticks, nil
}
