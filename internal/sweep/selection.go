package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bridle/bridle/actuators/doom"
	"github.com/bridle/bridle/actuators/doom/wad"
	"github.com/bridle/bridle/actuators/wolf3d"
	"github.com/bridle/bridle/actuators/wolf3d/engine"
	"github.com/bridle/bridle/actuators/wolf3d/floor"
)

const maxGames = 100_000

// Selection is a set of games: every combination of a level, a skill and a start. Each item of its lists is one value or
// an inclusive range, such as "0-19". Errors name the command-line flag of the invalid list.
type Selection struct {
	Maps, Floors   []string
	Skills, Starts []string
	TimeoutTicks   int
}

// combination is one game of a Selection.
type combination struct{ levelIndex, skill, start int }

// ListDoomSetups returns the selected games of DOOM, ordered by skill, map and start. Each ends at the exit of through,
// or of its own map if through is zero. Maps defaults to every map, or to the first one if through is set.
func (s Selection) ListDoomSetups(game *wad.Game, through wad.MapID) ([]doom.Setup, error) {
	ids, names := game.Maps(), game.MapNames()
	items := s.Maps
	if len(items) == 0 && through != (wad.MapID{}) {
		items = names[:1]
	} else if len(items) == 0 {
		items = names
	}
	combinations, err := s.listCombinations("--maps", items, names, doom.SkillCount, doom.MaxStart)
	if err != nil {
		return nil, err
	}
	setups := make([]doom.Setup, len(combinations))
	for i, selected := range combinations {
		id := ids[selected.levelIndex]
		setups[i] = doom.Setup{
			Game: game, Map: id, Through: cmp.Or(through, id), Skill: selected.skill, Start: selected.start, TimeoutTics: s.TimeoutTicks,
		}
		if err := setups[i].Validate(); err != nil {
			return nil, err
		}
	}
	return setups, nil
}

// ListWolfensteinGames returns the selected games of Wolfenstein 3D, ordered by skill, floor and start.
func (s Selection) ListWolfensteinGames(data *floor.Data) ([]Game, error) {
	floorNames := ListNumbers(1, floor.EpisodeLength)
	combinations, err := s.listCombinations("--floors", s.Floors, floorNames, engine.SkillCount, wolf3d.MaxStart)
	if err != nil {
		return nil, err
	}
	games := make([]Game, len(combinations))
	for i, selected := range combinations {
		setup := wolf3d.Setup{Floor: selected.levelIndex + 1, Skill: selected.skill, Start: selected.start}
		games[i] = newWolfensteinGame(data, setup, s.TimeoutTicks)
	}
	return games, nil
}

// listCombinations combines the levels that levelItems selects from levelNames with the selected skills and starts.
func (s Selection) listCombinations(levelFlag string, levelItems, levelNames []string, skillCount, maxStart int) ([]combination, error) {
	levelIndices, levelErr := parseRanges(levelFlag, levelItems, levelNames)
	skillIndices, skillErr := parseRanges("--skills", s.Skills, ListNumbers(1, skillCount))
	starts, startErr := parseRanges("--starts", s.Starts, ListNumbers(0, maxStart))
	if err := errors.Join(levelErr, skillErr, startErr, checkGameCount(len(levelIndices)*len(skillIndices)*len(starts))); err != nil {
		return nil, err
	}
	var combinations []combination
	for _, skillIndex := range skillIndices {
		for _, levelIndex := range levelIndices {
			for _, start := range starts {
				combinations = append(combinations, combination{levelIndex, skillIndex + 1, start})
			}
		}
	}
	return combinations, nil
}

func checkGameCount(count int) error {
	if count > maxGames {
		return fmt.Errorf("the selection has %d games, and the limit is %d", count, maxGames)
	}
	return nil
}

// ListNumbers returns the integers from first to last, as decimal text.
func ListNumbers(first, last int) (numbers []string) {
	for number := first; number <= last; number++ {
		numbers = append(numbers, strconv.Itoa(number))
	}
	return numbers
}

// parseRanges returns the indices of the choices that items selects, in order of first mention and without duplicates.
func parseRanges(flag string, items, choices []string) (indices []int, err error) {
	isSelected := make([]bool, len(choices))
	for _, item := range items {
		bounds := strings.SplitN(strings.ToUpper(item), "-", 2)
		first := slices.Index(choices, strings.TrimSpace(bounds[0]))
		last := slices.Index(choices, strings.TrimSpace(bounds[len(bounds)-1]))
		if first < 0 || last < first {
			return nil, fmt.Errorf("%s takes values and ranges within %s-%s, not %q", flag, choices[0], choices[len(choices)-1], item)
		}
		for i := first; i <= last; i++ {
			if !isSelected[i] {
				indices, isSelected[i] = append(indices, i), true
			}
		}
	}
	if len(indices) == 0 {
		return nil, fmt.Errorf("%s is empty", flag)
	}
	return indices, nil
}
