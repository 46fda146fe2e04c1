package runtime_test

import (
	"fmt"
	"testing"

	"github.com/bridle/bridle/runtime"
)

func TestTheNearestMissIsTheObjectAndTheComparisonThatCameNearest(t *testing.T) {
	type supply struct {
		ID, Distance int
		Kind         string
	}
	report := struct {
		Health   int
		Noise    *int
		Supplies []supply
		Enemies  []supply
	}{Health: 33, Supplies: []supply{{1, 5, "ammo"}, {2, 400, "medicine"}, {3, 104, "medicine"}}}
	const declarations = `agent medic
enum Kind { ammo, medicine }
fact health: int 0..100
fact noise: int 0..100
fact supplies: list 4 key id { id: int 0..9, distance: int 0..999, kind: Kind }
fact enemies: list 4 key id { id: int 0..9, distance: int 0..999, kind: Kind }
let near = any(s in supplies when s.kind == medicine and s.distance <= 100)
action wait
action take uses arms
fallback wait
`
	for goal, expected := range map[string]string{
		"goal G for s in supplies when s.kind == medicine and s.distance < 100 { take }": "id 3: s.distance < 100 is false (s.distance = 104), 0 more",
		"goal G when near { take }":                                              "id 3: s.distance <= 100 is false (s.distance = 104), 0 more",
		"goal G when not any(s in supplies when s.distance < 110) { take }":      "id 3: s.distance < 110 is true (s.distance = 104), 1 more",
		"goal G when health > 90 or health < 30 or noise > 5 { take }":           ": health < 30 is false (health = 33), 0 more",
		"goal G when noise > 5 and health >= 90 { take }":                        ": health >= 90 is false (health = 33), 1 more",
		"goal G { a: take when health > 90\nb: take when health == 35 }":         ": health == 35 is false (health = 33), 0 more",
		"goal G when any(e in enemies when e.distance < 9) { take }":             ": enemies is empty, 0 more",
		"goal G for e in enemies { take }":                                       ": enemies is empty, 0 more",
		"vital goal V when noise > 5 { wait }\ngoal G when health > 90 { take }": ": the vital goal V may apply, and is not admissible on what is known (noise = unknown), 0 more",
	} {
		policy := runtime.Must(runtime.Load("medic.bridle", declarations+goal))
		miss := tickOnce(policy, &report).Explain().Goal("G").NearestMiss
		if actual := fmt.Sprintf("%s: %s, %d more", miss.Object, miss.Cited(), miss.OtherCount); actual != expected {
			t.Errorf("%s\ngives %q, expected %q", goal, actual, expected)
		}
	}
}

func tickOnce[T any](policy *runtime.Policy, report *T) runtime.Decision {
	return runtime.Must(runtime.Must(runtime.Bind[T](policy)).Tick(policy.NewAgent(), report))
}
