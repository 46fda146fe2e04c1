package bench

import (
	goruntime "runtime"
	"slices"
	"sync"
	"testing"

	"github.com/bridle/bridle/bench/ifchain"
	"github.com/bridle/bridle/internal/workload"
	"github.com/bridle/bridle/runtime"
)

// agentPool holds many agents of the small policy, each with the two standing orders and its own facts.
type agentPool struct {
	agents  []*runtime.Agent
	binding runtime.Binding[ifchain.Small]
	facts   []ifchain.Small
	round   int
}

func newAgentPool(tb testing.TB, agentCount int) (c *agentPool, bytesPerAgent float64) {
	w := workload.Small()
	policy := runtime.Must(runtime.Load(w.Name, w.Policy("")))
	c = &agentPool{binding: runtime.Must(runtime.Bind[ifchain.Small](policy)), agents: make([]*runtime.Agent, agentCount)}
	for _, facts := range buildStructs(w, w.Random()) {
		small, _ := facts.(*ifchain.Small)
		c.facts = append(c.facts, *small)
	}
	before := measureLiveHeap()
	for i := range c.agents {
		c.agents[i] = policy.NewAgent()
		for _, order := range workload.Orders {
			check(tb, c.agents[i].Order(order).Err())
		}
	}
	c.tickAll(1, nil)
	c.tickAll(1, nil)
	return c, (measureLiveHeap() - before) / float64(agentCount)
}

func measureLiveHeap() float64 {
	var stats goruntime.MemStats
	goruntime.GC()
	goruntime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// tickAll partitions the agents among goroutineCount goroutines, each of which ticks its partition in order.
func (c *agentPool) tickAll(goroutineCount int, onDecision func(agent int, d runtime.Decision)) {
	var waitGroup sync.WaitGroup
	c.round++
	for partition := range goroutineCount {
		waitGroup.Go(func() {
			for i := len(c.agents) * partition / goroutineCount; i < len(c.agents)*(partition+1)/goroutineCount; i++ {
				if d := runtime.Must(c.binding.Tick(c.agents[i], &c.facts[(i+c.round)%workload.Vectors])); onDecision != nil {
					onDecision(i, d)
				}
			}
		})
	}
	waitGroup.Wait()
}

func (c *agentPool) measureTicks(goroutineCount int) measurement {
	const rounds = 5
	return newTimer(rounds*len(c.agents), func() {
		for range rounds {
			c.tickAll(goroutineCount, nil)
		}
	})
}

// collectTraces ticks a new pool five times, and returns the decision trace of each agent.
func collectTraces(tb testing.TB, agentCount, goroutineCount int) [][]int64 {
	c, _ := newAgentPool(tb, agentCount)
	traces := make([][]int64, agentCount)
	for range 5 {
		c.tickAll(goroutineCount, func(agent int, d runtime.Decision) { traces[agent] = d.AppendTrace(traces[agent]) })
	}
	return traces
}

func checkSameOnTwoCores(tb testing.TB, agentCount int) {
	oneCoreTraces, twoCoreTraces := collectTraces(tb, agentCount, 1), collectTraces(tb, agentCount, 2)
	if !slices.EqualFunc(oneCoreTraces, twoCoreTraces, slices.Equal) || slices.Equal(oneCoreTraces[0], oneCoreTraces[1]) {
		tb.Fatal("the decisions differ on two cores, or are the same for different facts")
	}
}

func TestManyAgentsDecideIdenticallyOnTwoCores(t *testing.T) { checkSameOnTwoCores(t, 5000) }

func BenchmarkCrowd(b *testing.B) {
	const agentCount = 100_000
	checkSameOnTwoCores(b, agentCount)
	c, bytesPerAgent := newAgentPool(b, agentCount)
	b.Run("crowd:lone", func(b *testing.B) {
		compare(b, "ratio", c.measureTicks(1), listScenarios()[0].measureEngine(b, newBridleEngine))
		b.ReportMetric(bytesPerAgent, "bytes/agent")
	})
	b.Run("one-core:two", func(b *testing.B) { compare(b, "ratio", c.measureTicks(1), c.measureTicks(2)) })
}
