package lsp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const guardPolicy = `agent guard
tick 100 ms

enum Zone { floor, loading_dock }

param reach: int 1..50 = 10
# Per cent of a full charge.
fact battery: int 0..100
fact zone: Zone
fact contacts: list 8 key id { id: int 0..99, distance: int 0..600 }
fact noises: list 8 { distance: decimal 0.0..9.0 }

let target = best c in contacts by min c.distance
let margin = battery * 2 - 50
state heat: int 0..100 = 0 next if doing ATTACK then heat + 1 else 0

action wait
action move(speed: decimal 0.0..2.0, to: Zone) uses legs
action fire uses gun

goal ATTACK for c in contacts when c.distance < reach and heat < 90 { fire }

goal SEARCH when since(battery < 20) > 3 and margin > 0 sequence {
  approach: move(speed: 1.0, to: loading_dock) when default(target.distance, 0) < 500
  fire when any(n in noises when n.distance < 2)
}

fallback wait

order "stay out of {z: Zone}", "avoid {z}" forbids move when move.to == z and zone != z
order "hold fire" forbids gun, SEARCH.approach
order "under {n}" caps move.speed at n
`

const sniperPolicy = `agent sniper extends "../guard.bridle"

override param reach = 40
goal RETREAT before SEARCH when battery < 10 { move(speed: 2.0, to: floor) }
override goal SEARCH { approach: move(speed: 0.5, to: zone) }
`

const guardScenarios = `scenario "attacks"
  after since(battery < 20) = 9, step(SEARCH) = approach, heat = 1
  set battery = 80, zone = loading_dock, reach = 5, contacts = [{ id: 1, distance: 2 }], noises = []
  order "avoid Loading dock"
  expect ATTACK.fire for 1
  expect action fire
`

const sniperScenarios = `scenario "searches"
  set battery = 80, zone = floor, contacts = []
  expect SEARCH.approach
`

const doubleProcedure = `procedure double
input amount: int 0..10
output result: int 0..20
ensures result == amount * 2
task multiply {
  reads amount
  writes result = amount * 2
}
`

const invoiceProcedure = `procedure invoice
input quantity: int 0..10
output total: int 0..20
task compute {
  reads quantity
  calls double
  passes amount = quantity
  writes total = result
}
task confirm by human {
  reads total
  asks "Is the total {total}?"
  hears "yes"
}
`

func newWorkspaceFiles() map[string]string {
	return map[string]string{
		"guard.bridle": guardPolicy, "guard.scenarios": guardScenarios, "units/sniper.bridle": sniperPolicy, "units/sniper.scenarios": sniperScenarios,
		"double.flow": doubleProcedure, "invoice.flow": invoiceProcedure,
		"unrelated.bridle": "agent other\nfact battery: bool\naction wait\nfallback wait\n",
	}
}

// readExamples returns the source files of the repository's examples and worlds, by relative path.
func readExamples(t testing.TB) map[string]string {
	files := map[string]string{}
	for _, pattern := range []string{"../../examples/*/*", "../../sim/*/*"} {
		for _, path := range must(filepath.Glob(pattern)) {
			if getLanguage(path) != "" {
				files[strings.TrimPrefix(filepath.ToSlash(path), "../../")] = string(must(os.ReadFile(path)))
			}
		}
	}
	if len(files) == 0 {
		t.Fatal("there are no examples")
	}
	return files
}
