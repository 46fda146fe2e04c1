package draft

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/bridle/bridle/internal/lang/syntax"
	"github.com/bridle/bridle/internal/mapping"
)

var (
	wordBoundaryPattern = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	nonWordPattern      = regexp.MustCompile(`[^a-z0-9]+`)
	accentPattern       = regexp.MustCompile(`\pM`)
	// genericKeys lists the keys that say nothing without their parent's.
	genericKeys = []string{"data", "value", "values", "x", "y", "z", "w", "r", "g", "b", "a"}
)

// toSnakeCase returns the ASCII letters and digits of text, in lower case with underscores between words. It may be empty.
func toSnakeCase(text string) string {
	text = wordBoundaryPattern.ReplaceAllString(accentPattern.ReplaceAllString(norm.NFKD.String(text), ""), "${1}_$2")
	return strings.Trim(nonWordPattern.ReplaceAllString(strings.ToLower(text), "_"), "_")
}

// nameSet holds the names that are in use in one scope.
type nameSet map[string]bool

func newNameSet(names ...string) nameSet {
	set := nameSet{}
	for _, name := range slices.Concat(names, syntax.ReservedWords, syntax.DeclarationKeywords, []string{"doing", "done", "failed", "else", mapping.OrdersKey, mapping.OutcomeKey}) {
		set[name] = true
	}
	return set
}

// addName adds and returns an unused identifier that is name, or starts with it. prefix precedes one that does not start with a letter.
func (s nameSet) addName(name, prefix string) string {
	if name == "" || name[0] <= '9' {
		name = strings.TrimSuffix(prefix+"_"+name, "_")
	}
	unique := name
	for number := 2; s[unique]; number++ {
		unique = fmt.Sprint(name, "_", number)
	}
	s[unique] = true
	return unique
}

// assignNames names each of facts after the fewest of its last keys that tell it from the others.
func assignNames(facts []*fact, names nameSet) {
	words := make([][]string, len(facts))
	suffixCounts := map[string]int{}
	for i, f := range facts {
		for _, key := range f.keys {
			if word := toSnakeCase(key); word != "" && word != "field" {
				words[i] = append(words[i], word)
			}
		}
		words[i] = slices.Compact(words[i])
		for start := range words[i] {
			suffixCounts[strings.Join(words[i][start:], "_")]++
		}
	}
	for i, f := range facts {
		name := ""
		for start := len(words[i]) - 1; start >= 0; start-- {
			name = strings.Join(words[i][start:], "_")
			if suffixCounts[name] == 1 && !names[name] && !slices.Contains(genericKeys, name) && name[0] > '9' {
				break
			}
		}
		f.name = names.addName(name, "value")
		assignNames(f.fields, newNameSet())
	}
}

// toTypeName converts a name in snake case to upper camel case.
func toTypeName(name string) string {
	var typeName strings.Builder
	for word := range strings.SplitSeq(name, "_") {
		typeName.WriteString(strings.ToUpper(word[:min(len(word), 1)]) + word[min(len(word), 1):])
	}
	return typeName.String()
}
