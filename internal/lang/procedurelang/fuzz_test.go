package procedurelang_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/internal/langtest"
	"github.com/bridle/bridle/internal/sample"
)

func FuzzProcedure(f *testing.F) {
	langtest.AddSeedFiles(f, "../../../examples/flows/*.flow")
	f.Add("procedure p\nenum Empty {}", []byte{})
	f.Fuzz(func(t *testing.T, text string, edits []byte) {
		source := core.Decode("fuzz", sample.Edit(text, edits))
		p, err := procedurelang.Check(source, func(name string) (core.Source, error) {
			data, err := os.ReadFile("../../../examples/flows/" + name + ".flow")
			return core.Decode(name, data), err
		})
		if err != nil {
			langtest.RequirePositions(t, err)
			return
		}
		// Zero is a value of every type.
		ev := core.NewEvaluator(make([]int64, p.Slots))
		ev.Store = p.Store.Fork()
		for s := range procedurelang.Statements(p.Body) {
			for _, a := range s.Assigns {
				ev.Readings(&p.Source, a.Value)
			}
		}
	})
}

func TestInvalidCalleeIsCheckedOnce(t *testing.T) {
	lookupCount := 0
	find := func(name string) (core.Source, error) {
		lookupCount++
		return core.Source{Text: fmt.Sprintf("procedure %s\ntask a { calls %[1]sx }\ntask b { calls %[1]sx }", name)}, nil
	}
	source, _ := find("p")
	if _, err := procedurelang.Check(source, find); err == nil || lookupCount > procedurelang.MaxCalls+1 {
		t.Errorf("%d procedures were read: %.200v", lookupCount, err)
	}
}
