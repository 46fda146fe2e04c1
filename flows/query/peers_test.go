package query

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/runtime"
)

func maybeOmit(rng *rand.Rand, cell any) any {
	if rng.IntN(8) == 0 {
		return ""
	}
	return cell
}

// expectSameRows compares an answer with the JSON rows in peerOutput. Numbers compare by value.
func expectSameRows(t *testing.T, label string, answer *Answer, peerOutput string) {
	t.Helper()
	var expectedRows []map[string]any
	decoder := json.NewDecoder(strings.NewReader(peerOutput + "[]"))
	decoder.UseNumber()
	if decoder.Decode(&expectedRows) != nil {
		t.Fatalf("%s: the peer said %s", label, peerOutput)
	}
	rows, _ := answer.Value.([]Row)
	if !answer.IsAdmitted() || len(rows) != len(expectedRows) {
		t.Fatalf("%s: got %s (%s), expected %s", label, summarizeAnswer(answer), answer.Reason, peerOutput)
	}
	for i, r := range rows {
		for k, name := range r.Columns {
			actual, expected := fmt.Sprint(r.Values[k]), fmt.Sprint(expectedRows[i][name])
			x, numeric := new(big.Rat).SetString(actual)
			if y, isOtherNumeric := new(big.Rat).SetString(expected); actual != expected && (!numeric || !isOtherNumeric || x.Cmp(y) != 0) {
				t.Fatalf("%s: row %d, %s: got %s, expected %s", label, i, name, actual, expected)
			}
		}
	}
}

// generateCondition returns a condition that is valid in a pipeline, and in SQL once its quotes are replaced.
func generateCondition(rng *rand.Rand, depth int) string {
	compare := []string{"<", "<=", "==", "!=", ">", ">="}[rng.IntN(6)]
	switch variant := rng.IntN(4 + 3*min(depth, 1)); variant {
	case 0:
		return fmt.Sprintf("a %s %d", compare, rng.IntN(60)-30)
	case 1:
		return fmt.Sprintf("a * 2 - b %s abs(b) + %d", compare, rng.IntN(9))
	case 2:
		return fmt.Sprintf(`kind == "k%d"`, rng.IntN(5))
	case 3:
		return fmt.Sprintf(`due %s "2027-0%d-15"`, compare, 1+rng.IntN(9))
	case 4:
		return "not (" + generateCondition(rng, depth-1) + ")"
	default:
		return "(" + generateCondition(rng, depth-1) + []string{" and ", " or "}[variant-5] + generateCondition(rng, depth-1) + ")"
	}
}

func TestAnswersMatchSQLite(t *testing.T) {
	sqlite := need.Program(t, "sqlite3")
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 7))
		items, kinds := "id,kind,a,b,due\n0,k0,1,1,2027-01-01\n", "code,weight\nk0,1\n"
		for id := range rng.IntN([]int{20, 1500}[seed%2]) {
			items += fmt.Sprintf("%d,%v,%v,%v,%v\n", id+1, maybeOmit(rng, fmt.Sprint("k", rng.IntN(5))), maybeOmit(rng, rng.IntN(100)-50),
				maybeOmit(rng, rng.IntN(20)-10), maybeOmit(rng, fmt.Sprintf("2027-%02d-%02d", 1+rng.IntN(12), 1+rng.IntN(28))))
		}
		for range 6 {
			kinds += fmt.Sprintf("k%d,%v\n", rng.IntN(7), maybeOmit(rng, rng.IntN(9)))
		}
		tables, conditionText := []Table{writeTable(t, "items.csv", items), writeTable(t, "kinds.csv", kinds)}, generateCondition(rng, 3)
		load := fmt.Sprintf(".import --csv %s raw\n.import --csv %s rawkinds\n", tables[0].Path, tables[1].Path) +
			`create view items as select id+0 id, nullif(kind,'') kind, nullif(a,'')+0 a, nullif(b,'')+0 b, nullif(due,'') due from raw;
			create view kinds as select code, nullif(weight,'')+0 weight from rawkinds;`
		for text, sql := range map[string]string{
			"filter(%s) | group(kind) | count, sum(a), min(due), max(a - b), distinct(b), missing(a)": `select kind, count(*) count, sum(a) sum,
				min(due) min, max(a - b) max, count(distinct b) "distinct", count(*) - count(a) missing from items where %s group by 1 order by 1`,
			"filter(%s) | top(7, a + b)": `select * from items where a + b is not null and %s order by a + b desc, id limit 7`,
			"join(kinds, kind == code) | filter(%s) | group(b, weight) | sum(a * weight) | top(9, min sum)": `select b, weight, sum(a * weight) sum
				from items join kinds on kind = code where %s group by 1, 2 having sum is not null order by 3, 1, 2 limit 9`,
		} {
			sqliteCommand := exec.Command(sqlite, "-json")
			sqliteCommand.Stdin = strings.NewReader(load + "\n" + fmt.Sprintf(sql, strings.ReplaceAll(conditionText, `"`, "'")) + ";")
			text = "rows | " + fmt.Sprintf(text, conditionText)
			expectSameRows(t, fmt.Sprint("seed ", seed, ": ", text), runQuery(t, text, tables...), string(runtime.Must(sqliteCommand.CombinedOutput())))
		}
	}
}

func TestDecimalsMatchPython(t *testing.T) {
	python, args := need.Program(t, "python3"), []string{"testdata/answers.py"}
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 9))
		generateDigits := func() (text string) {
			for range 1 + rng.IntN([]int{3, 10, 24}[seed%3]) {
				text += fmt.Sprint(rng.IntN(10))
			}
			return text
		}
		number := func() any {
			return maybeOmit(rng, "-"[rng.IntN(2):]+generateDigits()+[]string{"", "." + generateDigits()}[rng.IntN(2)])
		}
		text := "kind,a,b\nk0,1.5,2.5\n"
		for range rng.IntN(200) {
			text += fmt.Sprintf("k%d,%v,%v\n", rng.IntN(4), number(), number())
		}
		args = append(args, writeTable(t, "t.csv", text).Path)
	}
	answers := strings.Split(string(runtime.Must(exec.Command(python, args...).Output())), "\n")
	for seed, path := range args[1:] {
		expectSameRows(t, fmt.Sprint("seed ", seed), runQuery(t, `rows | filter(known(a + b)) | group(kind) |
			sum(a), mean(a), products: sum(a * b - b), quotients: sum(a / b), least: min(a + b), less: sum(tally(a < b))`, Table{Path: path}), answers[seed])
	}
}
