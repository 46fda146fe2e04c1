package panels_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/viewer/internal/panels"
)

const policySource = `agent courier
enum Zone { floor, freezer }
fact battery: int 0..100 held
fact person: decimal 0.0..50.0 fresh 1
fact door: bool
fact parcels: list 4 key id { id: int 0..99, distance: int 0..500, zone: Zone }
action stop
action drive(speed: decimal 0.0..2.0, to: Zone) uses motion
action beep uses sound
goal CHARGE when battery < 20 or doing CHARGE and battery < 90 { drive(speed: 1.0, to: floor) }
goal ENTER when door {
  slowly: drive(speed: 0.2, to: freezer) when person < 1
  drive(speed: 1.0, to: freezer)
}
goal FETCH for p in parcels by min p.distance when p.zone == freezer and p.distance < 10 or p.distance < 100 and battery > 50 {
  drive(speed: 2.0, to: p.zone)
}
alongside WARN when person < 3 { beep }
fallback stop
order "halt" forbids motion
order "stay out of {z: Zone}" forbids drive when drive.to == z
order "keep under {n}" caps drive.speed at n
order "charge now" demands CHARGE
learn from bump within 2 by door in FETCH
`

type parcel struct {
	ID, Distance int
	Zone         string
}

type report struct {
	Battery *int
	Person  *float64
	Door    *bool
	Parcels []parcel
}

// newCourier returns an agent, and a function that ticks it and returns the panels as text.
func newCourier() (*runtime.Agent, func(report) string) {
	policy := runtime.Must(runtime.Load("courier.bridle", policySource))
	agent, binding := policy.NewAgent(), runtime.Must(runtime.Bind[report](policy))
	var recent panels.Recent
	return agent, func(s report) string {
		binding.Set(agent, &s)
		d := runtime.Must(agent.Tick())
		recent.Add(d)
		var text strings.Builder
		for stage, panel := range panels.BuildSheet(d, &recent, panels.SummariseMemory(agent)) {
			for _, row := range panel.Rows {
				fmt.Fprintf(&text, "%s [%s] %s|%s|%s|%s\n", panels.Headings[stage].Title, row.Mark, row.Label, row.Note, row.Value, row.Detail)
			}
		}
		return text.String()
	}
}

func assertContainsAll(t *testing.T, text string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(text, line) {
			t.Errorf("there is no %q in\n%s", line, text)
		}
	}
}

func TestFactsAreMarked(t *testing.T) {
	_, tick := newCourier()
	assertContainsAll(t, tick(report{Battery: new(80), Person: new(2.0), Door: new(false), Parcels: []parcel{{7, 40, "floor"}}}),
		"Facts [] battery||80|\n", "Facts [] parcels||1|id 7, distance 40, zone floor\n")
	assertContainsAll(t, tick(report{Parcels: []parcel{{7, 39, "floor"}}}),
		"Facts [] battery||80|\n", "Facts [] person|1 tick old|2.0|\n", "Facts [unknown] door||unknown|door was not given\n", "Facts [changed] parcels||1|")
	assertContainsAll(t, tick(report{Battery: new(79)}),
		"Facts [changed] battery||79|\n", "Facts [stale] person||stale|its last reading is 2 ticks old", "Goals [unknown] ENTER||no evidence|door is unknown\n")
}

func TestGoalsGiveTheComparisonsThatDecided(t *testing.T) {
	_, tick := newCourier()
	s := report{Battery: new(80), Person: new(2.0), Door: new(false), Parcels: []parcel{{5, 300, "freezer"}, {7, 40, "floor"}}}
	assertContainsAll(t, tick(s),
		"Goals [not-admitted] CHARGE|||battery is 80, not < 20\n",
		"Action [chosen] FETCH|parcels, id 7, activation 1|drive(speed: 2.0, to: floor)|because p.distance < 100 (it is 40) and battery > 50 (it is 80), and the rules admit no goal above it.\n",
		"Action [chosen] WARN|activation 2|beep|because person < 3 (it is 2.0)\n")
	s.Battery, s.Door = new(10), new(true)
	assertContainsAll(t, tick(s), "Goals [chosen] CHARGE||chosen|battery < 20 (it is 10)\n", "Goals [admitted] ENTER||admitted|door is true\n")
	s.Battery, s.Person = new(30), new(0.5)
	assertContainsAll(t, tick(s), "Goals [chosen] CHARGE||chosen|doing CHARGE and battery < 90 (it is 30)\n")
	s.Battery = new(95)
	assertContainsAll(t, tick(s), "Action [chosen] ENTER|activation 4|slowly: drive(speed: 0.2, to: freezer)|because door and person < 1 (it is 0.5), and")
}

func TestOrdersShowWhatTheyDid(t *testing.T) {
	agent, tick := newCourier()
	s := report{Battery: new(80), Person: new(9.0), Door: new(true), Parcels: []parcel{{7, 40, "floor"}}}
	for _, order := range []string{"stay out of freezer", "keep under 0.5", "charge now", "dance"} {
		agent.Order(order)
	}
	assertContainsAll(t, tick(s),
		"Orders [standing] stay out of freezer||standing|forbids drive when drive.to == freezer\n",
		"Orders [standing] keep under 0.5||standing|caps drive.speed: 2.0 → 0.5\n",
		"Orders [unmet] charge now||unmet|demands CHARGE, but battery < 20 is false (battery = 80)\n",
		"Orders [refused] dance||refused|",
		"Projection [chosen] FETCH||drive|\nProjection [removed] ENTER||removed|",
		"drive(speed: 0.5, to: floor)", `ENTER ranks higher, but "stay out of freezer" forbids drive`)
	agent.Order("halt")
	agent.Outcome("bump")
	assertContainsAll(t, tick(s), "Orders [refused] dance|", "Action [chosen] Fallback|activation 2|stop|because ", "Memory [admitted] FETCH|door = true||\nMemory [] drive||1 of 1 failed|\n")
}

func TestTheFallbackNamesEachOrderBehindIt(t *testing.T) {
	agent, tick := newCourier()
	rest := strings.Replace(policySource, "fallback stop", "fallback stop\norder \"no entry\" forbids ENTER", 1)
	if err := agent.Swap(runtime.Must(runtime.Load("courier.bridle", rest))); err != nil {
		t.Fatal(err)
	}
	agent.Order("no entry")
	agent.Order("halt")
	assertContainsAll(t, tick(report{Battery: new(80), Person: new(9.0), Door: new(true), Parcels: []parcel{{7, 40, "floor"}}}),
		`stop|because "no entry" forbids ENTER, and "halt" forbids motion`+"\n")
}

func TestHistoryTextAndValuesAcrossASwap(t *testing.T) {
	const rules = "fact heat: int 0..99 held\naction idle\nfallback idle\ngoal COOL when since(heat > 90) < 5 { idle }\n"
	before := runtime.Must(runtime.Load("oven.bridle", "agent oven\n"+rules))
	after := runtime.Must(runtime.Load("oven.bridle", "agent oven\nfact lit: bool\n"+rules))
	agent := before.NewAgent()
	runtime.Must(before.Int("heat")).Set(agent, 40)
	var recent panels.Recent
	d := runtime.Must(agent.Tick())
	recent.Add(d)
	assertContainsAll(t, panels.BuildSheet(d, &recent, panels.SummariseMemory(agent))[panels.Goals].Rows[0].Detail, "since(heat > 90) is never, not < 5")

	if err := agent.Swap(after); err != nil {
		t.Fatal(err)
	}
	recent.Add(runtime.Must(agent.Tick()))
	heat, _ := recent.Value(after.Program().Facts[1], 1)
	if _, isActive := recent.Value(after.Program().Facts[0], 1); heat != 40 || isActive {
		t.Errorf("before the swap heat was %d, and lit was known: %v", heat, isActive)
	}
}

func TestIssuersRefusedOutcomesAndBlockingGoalsAreShown(t *testing.T) {
	agent, tick := newCourier()
	if err := agent.Swap(runtime.Must(runtime.Load("courier.bridle", strings.Replace(policySource, "goal CHARGE", "vital goal CHARGE", 1)))); err != nil {
		t.Fatal(err)
	}
	assertContainsAll(t, tick(report{Door: new(true)}), "Fallback|activation 1|stop|because the vital goal CHARGE may apply")
	agent.OrderFrom("night", "stay out of floor")
	agent.OrderFrom("day", "cancel stay out of floor")
	agent.OutcomeOf(99, "done")
	assertContainsAll(t, tick(report{Battery: new(5), Door: new(true)}),
		"[standing] stay out of floor||standing|from night: ", "[refused] cancel stay out of floor||refused|from day: ",
		"Fallback|activation 1|stop|because the vital goal CHARGE is admissible, so no goal below it is chosen", "Orders [refused] done||refused outcome|")
}

func TestARowLeadsWithOneReasonAndExpandsToItsFacts(t *testing.T) {
	policy := runtime.Must(runtime.Load("oven.bridle", `agent oven
fact heat: int 0..300
fact door: bool
let hot = heat > 200
let unsafe = hot or door
action idle
fallback idle
goal COOL when unsafe { idle }
goal BAKE when not door and heat > 100
  and heat < 195 { idle }
`))
	agent := policy.NewAgent()
	runtime.Must(policy.Int("heat")).Set(agent, 190)
	runtime.Must(policy.Bool("door")).Set(agent, false)
	sheet := tickAndBuildSheet(agent)
	assertContainsAll(t, formatRows(&sheet, panels.Goals),
		`COOL||unsafe is false: heat is 190, not > 200
  let hot = heat > 200|oven.bridle:4
  goal COOL when unsafe { idle }|oven.bridle:8
  unsafe|false
    let unsafe = hot or door|oven.bridle:5
    hot|false
      let hot = heat > 200|oven.bridle:4
      heat|190
        fact heat: int 0..300|oven.bridle:2
`, `BAKE|chosen|heat < 195 (it is 190) (and 2 more)
  not door and heat > 100 (it is 190) and heat < 195 (it is 190)|
  goal BAKE when not door and heat > 100
  and heat < 195 { idle }|oven.bridle:9
`)
}

func tickAndBuildSheet(agent *runtime.Agent) panels.Sheet {
	var recent panels.Recent
	d := runtime.Must(agent.Tick())
	recent.Add(d)
	return panels.BuildSheet(d, &recent, panels.SummariseMemory(agent))
}

// formatRows returns the rows of a stage, with their lines expanded three levels deep.
func formatRows(sheet *panels.Sheet, stage panels.Stage) string {
	var text strings.Builder
	var writeLines func(lines []panels.Line, depth int)
	writeLines = func(lines []panels.Line, depth int) {
		for _, line := range lines {
			fmt.Fprintf(&text, "%s%s|%s\n", strings.Repeat("  ", depth), line.Text, line.Value)
			if depth <= 3 {
				writeLines(sheet.FindInputLines(line), depth+1)
			}
		}
	}
	for _, row := range sheet[stage].Rows {
		fmt.Fprintf(&text, "%s|%s|%s\n", strings.TrimSpace(row.Label+" "+row.Note), row.Value, row.Detail)
		writeLines(row.Lines, 1)
	}
	return text.String()
}

func TestStateStepsAndTimersAreShownWithTheFilesThatDeclareThem(t *testing.T) {
	policy := runtime.Must(runtime.LoadFS(fstest.MapFS{
		"sniper.bridle": {Data: []byte("agent sniper extends \"guard.bridle\"\noverride param reach = 40\n")},
		"guard.bridle": {Data: []byte(`agent guard
tick 100 ms
param reach: int 1..50 = 10
fact parcels: list 4 key id { id: int 0..99, distance: int 0..500 }
let target = best p in parcels by min p.distance
state suspicion: int 0..100 = 0 next suspicion + 10
action wait
action look uses eyes
action wave uses arms
goal GRAB when target.distance < reach { wave }
goal SEARCH when suspicion > 0 sequence {
  left: look for 1
  right: look for 1 s
}
fallback wait
order "no waving" forbids arms
`)},
	}, "sniper.bridle"))
	agent, parcels := policy.NewAgent(), runtime.Must(runtime.BindList[parcel](policy, "parcels"))
	agent.Order("no waving for 2 seconds")
	var sheet panels.Sheet
	for range 3 {
		parcels.Set(agent, []parcel{{ID: 5, Distance: 300}, {ID: 7, Distance: 44}})
		sheet = tickAndBuildSheet(agent)
	}
	assertContainsAll(t, formatRows(&sheet, panels.Facts), "reach param|40|", "target let|1 object|id 7, distance 44\n",
		"suspicion state|30|\n  state suspicion: int 0..100 = 0 next suspicion + 10|guard.bridle:6\n  previous(suspicion)|20\n")
	assertContainsAll(t, formatRows(&sheet, panels.Goals), "SEARCH right: step 2 of 2, 9 ticks to its end|chosen|suspicion > 0 (it is 30)\n",
		"  target.distance|44\n    let target = best p in parcels by min p.distance|guard.bridle:5\n")
	assertContainsAll(t, formatRows(&sheet, panels.Orders), " 1.8s left|standing|forbids arms\n  order \"no waving\" forbids arms|guard.bridle:16")
}

func TestAnActionExpandsToTheLetsOfItsArguments(t *testing.T) {
	policy := runtime.Must(runtime.Load("guard.bridle", `agent guard
fact x: int 0..9
action move(x: int 0..9)
let last_x = last(x when x > 0)
goal SEARCH { move(x: last_x) }
fallback move(x: 0)
`))
	agent := policy.NewAgent()
	var sheet panels.Sheet
	for _, x := range []int{4, 0} {
		runtime.Must(policy.Int("x")).Set(agent, x)
		sheet = tickAndBuildSheet(agent)
	}
	assertContainsAll(t, formatRows(&sheet, panels.Facts), "last_x let|4|not updated, since x > 0 is false\n")
	assertContainsAll(t, formatRows(&sheet, panels.Action), "  last_x|4\n    let last_x = last(x when x > 0)|guard.bridle:4\n")
}

func TestABrokenAssumptionIsShown(t *testing.T) {
	policy := runtime.Must(runtime.Load("guard.bridle", "agent guard\nfact x: int 0..9\naction wait\nfallback wait\nassume small: x < 5\n"))
	agent := policy.NewAgent()
	runtime.Must(policy.Int("x")).Set(agent, 7)
	sheet := tickAndBuildSheet(agent)
	assertContainsAll(t, formatRows(&sheet, panels.Orders), "small|fails|assumption small fails: x < 5 is false (x = 7)\n")
}
