// Package workload generates the policies and the fact vectors that the benchmarks share.
package workload

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Vectors is the number of fact vectors in each form.
const Vectors = 4096

// Workload is a set of facts, and of goals with guards over them.
type Workload struct {
	Name   string
	Facts  []Fact // the integers, then the booleans
	Ints   int
	Guards []Guard
}

// Fact is an integer in a range, or a boolean.
type Fact struct {
	Name     string
	Min, Max int
	Bool     bool
}

// Guard is true if all the comparisons of any of its groups are.
type Guard [][]Comparison

// Comparison compares a fact with a constant. For a boolean, Op is "" or "!".
type Comparison struct {
	Fact  int
	Op    string
	Value int
}

// Orders lists the two orders that stand in every run. The first caps, and the second forbids one goal.
var Orders = []string{"keep under 3", "no G1"}

// Small has 24 facts, and 7 goals of 2 to 4 comparisons.
func Small() Workload { return generateWorkload("small", 16, 8, []int{2, 3, 4, 3, 2, 4, 3}) }

// Large has 256 facts, and 64 goals with 1,000 comparisons in all.
func Large() Workload { return Scaled("large", 1) }

// Scaled returns the large workload with all its counts multiplied by factor.
func Scaled(name string, factor int) Workload {
	guardSizes := make([]int, 64*factor)
	for i := range 1000 * factor {
		guardSizes[i%len(guardSizes)]++
	}
	return generateWorkload(name, 171*factor, 85*factor, guardSizes)
}

func generateWorkload(name string, intCount, boolCount int, guardSizes []int) Workload {
	const groupSize = 4
	rng := rand.New(rand.NewPCG(1, uint64(intCount)))
	w := Workload{Name: name, Ints: intCount}
	ranges := [][2]int{{0, 100}, {0, 1000}, {-5000, 5000}}
	for i := range intCount {
		w.Facts = append(w.Facts, Fact{Name: fmt.Sprint("N", i), Min: ranges[i%3][0], Max: ranges[i%3][1]})
	}
	for i := range boolCount {
		w.Facts = append(w.Facts, Fact{Name: fmt.Sprint("B", i), Max: 1, Bool: true})
	}
	for _, size := range guardSizes {
		guard := make(Guard, (size+groupSize-1)/groupSize)
		for i, fact := range rng.Perm(len(w.Facts))[:size] {
			guard[i/groupSize] = append(guard[i/groupSize], w.generateComparison(rng, fact))
		}
		w.Guards = append(w.Guards, guard)
	}
	return w
}

// generateComparison returns one that is true for 40 to 90% of an integer's range.
func (w Workload) generateComparison(rng *rand.Rand, index int) Comparison {
	fact := w.Facts[index]
	if fact.Bool {
		return Comparison{Fact: index, Op: []string{"", "!"}[rng.IntN(2)]}
	}
	op, trueWidth := []string{"<", "<=", ">", ">="}[rng.IntN(4)], (fact.Max-fact.Min)*(40+rng.IntN(51))/100
	if op[0] == '<' {
		return Comparison{index, op, fact.Min + trueWidth}
	}
	return Comparison{index, op, fact.Max - trueWidth}
}

// Infix formats a guard with &&, || and !, and a prefix before each fact.
func (w Workload) Infix(guard Guard, prefix string) string {
	groups := make([]string, len(guard))
	for i, group := range guard {
		parts := make([]string, len(group))
		for j, c := range group {
			if fact := w.Facts[c.Fact]; fact.Bool {
				parts[j] = c.Op + prefix + fact.Name
			} else {
				parts[j] = fmt.Sprint(prefix, fact.Name, " ", c.Op, " ", c.Value)
			}
		}
		groups[i] = strings.Join(parts, " && ")
	}
	return strings.Join(groups, " || ")
}

// Condition formats a guard in the policy language.
func (w Workload) Condition(guard Guard) string {
	return strings.NewReplacer("&&", "and", "||", "or", "!", "not ").Replace(w.Infix(guard, ""))
}

// Policy returns the workload as a policy. Each fact's declaration ends with the modifier, such as "held".
func (w Workload) Policy(modifier string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "agent %s\n", w.Name)
	for _, fact := range w.Facts {
		kind := fmt.Sprintf("int %d..%d", fact.Min, fact.Max)
		if fact.Bool {
			kind = "bool"
		}
		fmt.Fprintf(&text, "fact %s: %s %s\n", fact.Name, kind, modifier)
	}
	text.WriteString("action wait\naction move(speed: int 0..9) uses motion\naction work uses hands\n")
	for i, guard := range w.Guards {
		fmt.Fprintf(&text, "goal G%d when %s { move(speed: %d), work }\n", i, w.Condition(guard), 1+i%9)
	}
	text.WriteString("fallback wait\norder \"keep under {n}\" caps move.speed at n\norder \"no G1\" forbids G1\n")
	return text.String()
}

// Random returns vectors of independent, uniformly distributed facts. A boolean is 0 or 1.
func (w Workload) Random() [][]int {
	rng := rand.New(rand.NewPCG(2, 2))
	vectors := make([][]int, Vectors)
	for i := range vectors {
		vectors[i] = make([]int, len(w.Facts))
		for j, fact := range w.Facts {
			vectors[i][j] = fact.Min + rng.IntN(fact.Max-fact.Min+1)
		}
	}
	return vectors
}

// Smooth returns vectors in which half the integers drift, by up to two units a tick, and a boolean flips on one tick in a hundred.
func (w Workload) Smooth() [][]int {
	rng, vectors := rand.New(rand.NewPCG(3, 3)), w.Random()
	for i := 1; i < len(vectors); i++ {
		for j, fact := range w.Facts {
			v := vectors[i-1][j]
			if fact.Bool && rng.IntN(100) == 0 {
				v = 1 - v
			} else if !fact.Bool && j%2 == 0 {
				v = min(max(v+rng.IntN(5)-2, fact.Min), fact.Max)
			}
			vectors[i][j] = v
		}
	}
	return vectors
}
