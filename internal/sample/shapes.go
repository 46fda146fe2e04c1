package sample

import (
	"fmt"
	"strings"
)

// Shape is a family of policies that scales in one dimension, for measuring complexity.
type Shape struct {
	Name          string
	BaseSize      int // ten times this is still within the limits
	generateRules func(n int) string
}

// Policy returns the source of a valid policy of size n.
func (s Shape) Policy(n int) string {
	return "agent shaped\nfact x: int 0..100000\naction wait\naction move(speed: int 0..9) uses motion\naction work uses hands\nfallback wait\n" + s.generateRules(n)
}

// repeatTemplate repeats template n times, with the index for @ and the index plus one for §.
func repeatTemplate(n int, template string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(strings.ReplaceAll(template, "@", fmt.Sprint(i)), "§", fmt.Sprint(i+1)))
	}
	return all.String()
}

// Shapes holds one shape for each dimension in which policies scale.
var Shapes = []Shape{
	{"goals", 100, func(n int) string {
		return repeatTemplate(n, "fact a@: int 0..100\ngoal G@ when a@ > 20 and x > 5 or doing G@ and a@ > 10 { move(speed: 2) when a@ > 50, work }\n")
	}},
	{"ladder", 100, func(n int) string { return repeatTemplate(n, "goal G@ when x < §0 { work }\n") }},
	{"facts", 1000, func(n int) string {
		return repeatTemplate(n, "fact a@: int 0..100\n") + "goal G when x > 0" + repeatTemplate(n, "\n  and a@ > 3") + " { work }\ninvariant i: never hands when a0 < 2\n"
	}},
	{"list", 400, func(n int) string {
		return fmt.Sprintf("fact l: list %d key id { id: int 0..9999, far: int 0..500 }\n", n) + `
goal CROWD when count(p in l when p.far < 9) > 3 { work }
goal NEAR for p in l by min p.far when p.far < x and not any(q in l when q.far < p.far) { move(speed: 1) }
invariant i: never motion when min(p.far for p in l) >= x`
	}},
	{"loops", 100, func(n int) string {
		return "fact l: list 256 key id { id: int 0..9999, far: int 0..500 }\n" +
			repeatTemplate(n, "goal G@ for p in l when p.id == @ and (p.far < 9 or doing p) and any(q in l when q.far > 20) { work }\n") +
			"invariant i: never hands when not any(q in l when q.far > 10)\n"
	}},
	{"orders", 100, func(n int) string {
		return repeatTemplate(n, "goal G@ when x == @ { move(speed: 2) }\norder \"skip job @\" forbids G@\norder \"slow @ to {n}\" caps move.speed at n\n")
	}},
	{"invariants", 100, func(n int) string {
		return repeatTemplate(n, "fact a@: int 0..100\ngoal G@ when a@ > 20 and x > 5000 { work }\ninvariant own@: never G@ when a@ < 9\ninvariant all@: never hands when x < §\n")
	}},
	{"witnesses", 100, func(n int) string {
		return repeatTemplate(n, "fact w@: bool witness\ngoal G@ when x == @ and not (known(w@) and w@) { work }\n")
	}},
	{"lets", 1000, func(n int) string {
		return "let l0 = x > 9\n" + repeatTemplate(n, "fact b@: bool\nlet l§ = l@ and b@\n") + fmt.Sprintf("goal G when l%d { work }\ninvariant i: never hands when x < 5\n", n)
	}},
	{"arithmetic", 100, func(n int) string {
		return repeatTemplate(n, "fact a@: int 0..100\nfact b@: decimal 0.0..9.9\ngoal G@ when a@ * b@ + x / 7 > 5§ and abs(a@ - 50) < 20 { work }\ninvariant i@: never G@ when a@ > 80\n")
	}},
	{"sum", 1000, func(n int) string {
		return repeatTemplate(n, "fact a@: int 0..3\n") + "let sum = x" + repeatTemplate(n, " + a@") + "\ngoal G when sum > 9 { work }\n"
	}},
	{"least", 100, func(n int) string {
		return repeatTemplate(n, "fact a@: int 0..30\n") + "goal G when min(x" + repeatTemplate(n, ", a@") + ") > 9 { work }\ninvariant i: never hands when x < 5\n"
	}},
	{"enum", 1000, func(n int) string {
		return "enum Bay {" + repeatTemplate(n, " bay_@,") + " dock }\nfact bay: Bay\ngoal G when bay in {" + repeatTemplate(n, " bay_@,") + " } { work }\n" +
			"order \"avoid {b: Bay}\" forbids G when bay == b\ninvariant i: never hands when bay == dock\n"
	}},
}
