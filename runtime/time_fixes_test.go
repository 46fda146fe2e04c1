package runtime_test

import "testing"

func TestCapsOnAVectorDoNotDependOnTheirArrivalOrder(t *testing.T) {
	policy := loadRover(
		"action slide(vx: int -9..9, vy: int -9..9) uses motion",
		"goal GO { slide(vx: 7, vy: -6) }",
		`order "keep under {n}" caps norm(slide.vx, slide.vy) at n`,
		`order "limit to {n: int 0..9}" caps norm(slide.vx, slide.vy) at n`,
		`order "limit vx to {n}" caps slide.vx at n`,
	)
	for _, test := range []struct{ first, second, expected string }{
		{"keep under 2.5", "limit to 2", "slide(vx: 1, vy: -1)"},
		{"keep under 2.5", "limit to 3", "slide(vx: 1, vy: -1)"},
		{"keep under 5", "limit vx to 1", "slide(vx: 0, vy: -4)"},
	} {
		for _, texts := range [][2]string{{test.first, test.second}, {test.second, test.first}} {
			agent := policy.NewAgent()
			agent.Order(texts[0])
			agent.Order(texts[1])
			if actual := tickWithJSON(t, agent, `{}`).Command().String(); actual != test.expected {
				t.Errorf("the orders %q give %s, expected %s", texts, actual, test.expected)
			}
		}
	}
}
