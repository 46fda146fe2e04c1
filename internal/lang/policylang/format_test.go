package policylang_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/policylang"
	"github.com/bridle/bridle/internal/sample"
)

func formatPolicy(t *testing.T, text string) string {
	t.Helper()
	formatted, err := policylang.Format(core.Decode("test", text))
	if err != nil {
		t.Fatal(err)
	}
	return formatted
}

const unformattedPolicy = "\ufeff\r\n# Top.  \r\n   agent   a\r\n\r\n\r\n" + `fact n:int - 5 .. 5#one
fact longer : bool    # two
fact l: list 2{
id:int 0..1 ,

     # inside
}
goal G for p in l by min(p.id+1)when n>-1 and(longer)
or n - 1<-n{

# first
        slow : go ( speed : n*-1 )
when clamp(n,0,1)==1
    }
order “slow {n}”
caps go.speed at(n)
# end`

func TestFormatSetsTheLayoutAndKeepsComments(t *testing.T) {
	expected := `# Top.
agent a

fact n: int -5..5 #one
fact longer: bool # two
fact l: list 2 {
  id: int 0..1,

  # inside
}
goal G for p in l by min (p.id + 1) when n > -1 and (longer)
    or n - 1 < -n {
  # first
  slow: go(speed: n * -1)
    when clamp(n, 0, 1) == 1
}
order "slow {n}"
  caps go.speed at (n)
# end
`
	if actual := formatPolicy(t, unformattedPolicy); actual != expected {
		t.Errorf("got\n%s\nexpected\n%s", actual, expected)
	}
}

func TestFormatChangesOnlyWhitespaceAndIsIdempotent(t *testing.T) {
	for seed := range uint64(200) {
		text := sample.Policy(rand.New(rand.NewPCG(seed, 0)), sample.Medium, 2)
		firstPass := formatPolicy(t, text)
		if strings.Join(strings.Fields(firstPass), "") != strings.Join(strings.Fields(text), "") || formatPolicy(t, firstPass) != firstPass {
			t.Fatalf("seed %d:\n%s\nbecame\n%s", seed, text, firstPass)
		}
		_, before := policylang.Check(core.Source{Text: text})
		if _, after := policylang.Check(core.Source{Text: firstPass}); (before == nil) != (after == nil) {
			t.Fatalf("seed %d: the check result changed from %v to %v", seed, before, after)
		}
	}
}

func TestFormatRejectsInvalidSource(t *testing.T) {
	for _, text := range []string{"agent a\ngoal G {", "agent a # caf\xe9\n", "agent a #" + strings.Repeat(" ", core.MaxSource)} {
		if _, err := policylang.Format(core.Decode("test", text)); err == nil {
			t.Errorf("%.40q was formatted", text)
		}
	}
}
