package page_test

import (
	"bytes"
	"errors"
	"image/color"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/shapes"
)

const guardSource = `agent guard
enum Post { gate, tower }
fact health: int 0..100
fact noise: decimal 0.0..9.9 fresh 2
fact post: Post
fact intruders: list 4 key id { id: int 0..99, distance: decimal 0.0..40.0, armed: bool }

let threatened = any(i in intruders when i.armed and i.distance < 8)
let weak = health < 30
let in_danger = weak and threatened # both at once
let fitness = health / 3
let quiet_time = since(noise > 8)

action wait
action walk(speed: decimal 0.0..3.0) uses legs
action shout uses voice

goal FLEE when in_danger { walk(speed: 3.0) }
goal CHASE for i in intruders by min i.distance when i.distance < 12 and not weak { walk(speed: 2.5) }
goal LISTEN when noise > 7.5 and post == tower { wait }
goal PATROL when health > 10 {
  briskly: walk(speed: 2.0) when health > 60
  slowly: walk(speed: 1.0)
}
alongside ALARM when threatened { shout }
fallback wait

fact echoes: list 2 int 0..99
param caution: int 0..9 = 4
state suspicion: int 0..100 = 0 next if default(threatened, false) then suspicion + caution else suspicion - 1
let target = best i in intruders by min i.distance

order "keep under {n}" caps walk.speed at n
order "<b>stay</b> quiet" forbids voice
`

// The run of recordGuards.
const (
	guardTickCount = 1200
	orderTick      = 620
)

var startTime = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

type intruder struct {
	ID       int
	Distance float64
	Armed    bool
}

type guardReport struct {
	Health    *int
	Noise     *float64
	Post      string
	Intruders []intruder
	Echoes    []int
}

func newGuardReport(rng *rand.Rand, tick int) guardReport {
	report := guardReport{Health: new(100 - tick/4%100), Noise: new(float64(rng.IntN(80+tick/150%2*20)) / 10), Post: []string{"gate", "tower"}[tick/90%2]}
	report.Echoes = []int{tick % 97, tick % 13}
	for id := range tick / 70 % 4 {
		report.Intruders = append(report.Intruders, intruder{id + 7, 16 + 12*math.Sin(float64(tick+40*id)/25), id != 1})
	}
	if tick%200 > 190 {
		report.Noise = nil
	}
	if tick%333 == 332 {
		report.Health = nil
	}
	return report
}

func drawGuard(agent *runtime.Agent, report guardReport, tick int) error {
	x, y := 20+12*math.Cos(float64(tick)/90), 12+6*math.Sin(float64(tick)/90)
	list := []shapes.Shape{
		shapes.Circle(x, y, 5).WithFill().WithColor(color.NRGBA{240, 228, 66, 160}).WithLayer("senses"),
		shapes.Point(x, y).WithLabel(markup[:9]),
	}
	for i, other := range report.Intruders {
		list = append(list, shapes.Point(x+other.Distance/4, y+float64(3*i-3)).WithColor(color.RGBA{255, 0, 0, 255}).WithLayer("intruders"))
	}
	return agent.Draw(list...)
}

// recordGuards records two agents with shapes and times. The first gets orders, a restart and a swap.
func recordGuards(t *testing.T) *replays.Recording {
	policy := runtime.Must(runtime.Load("guard.bridle", guardSource))
	binding, rng := runtime.Must(runtime.Bind[guardReport](policy)), rand.New(rand.NewPCG(1, 2))
	var file bytes.Buffer
	w := replays.NewWriter(&file)
	agents := []*runtime.Agent{policy.NewAgent(), policy.NewAgent()}
	err := errors.Join(w.Record("north guard", agents[0]), w.Record(markup, agents[1]), agents[0].SetBackground(shapes.Background{Shapes: []shapes.Shape{
		shapes.Polygon(0, 0, 40, 0, 40, 24, 0, 24).WithLayer("walls"),
		shapes.Polygon(16, 9, 24, 9, 24, 15, 21, 15, 21, 12, 16, 12).WithFill().WithLayer("walls").WithLabel("vault"),
	}}))
	for tick := range guardTickCount {
		switch tick {
		case orderTick:
			agents[0].Order("keep under 0.5")
			agents[0].Order("<b>stay</b> quiet")
			agents[0].Order(markup)
		case 850:
			agents[0].Restart(0)
		case 1000:
			edited := strings.Replace(guardSource, "goal FLEE", "let rested = health > 30\ngoal REST when rested and post == tower { wait }\ngoal FLEE", 1)
			err = errors.Join(err, agents[0].Swap(runtime.Must(runtime.Load("guard.bridle", edited))))
		}
		for i, agent := range agents {
			report := newGuardReport(rng, tick+137*i)
			agent.SetTime(startTime.Add(time.Duration(tick) * 125 * time.Millisecond))
			err = errors.Join(err, drawGuard(agent, report, tick))
			runtime.Must(binding.Tick(agent, &report))
		}
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return runtime.Must(replays.NewRecording(bytes.NewReader(file.Bytes()), int64(file.Len())))
}
