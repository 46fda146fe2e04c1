package policylang_test

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/policylang"
)

const accentedPolicy = `agent coursier
enum Pièce { entrée, café }
fact où: Pièce
fact écart: decimal 0.0..9.9 held # mètres
action arrêt
action roule(vitesse: decimal 0.0..2.0) uses roues

goal LIVRÉ when où == café and not since(écart < 1.5 # près
    or écart > 9) < 3 {
  roule(vitesse: min(écart, 1.5)) when écart in { 2.5, 3 }
}
fallback arrêt
order "arrêt" forbids roues
order "évite {p: Pièce}" forbids roues when où == p
`

func encodeText(t *testing.T, as encoding.Encoding, text string) string {
	data, err := as.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestEncodingVariantsHaveSameSemantics(t *testing.T) {
	expected, err := describeSemantics(core.Source{Text: accentedPolicy})
	if err != nil {
		t.Fatal(err)
	}
	declarations, rules, _ := strings.Cut(accentedPolicy, "goal")
	windows := strings.ReplaceAll(accentedPolicy, "\n", "\r\n")
	for name, data := range map[string]string{
		"CRLF":               windows,
		"CR":                 strings.ReplaceAll(accentedPolicy, "\n", "\r"),
		"byte-order mark":    "\ufeff" + accentedPolicy,
		"UTF-16LE":           encodeText(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), windows),
		"UTF-16BE":           encodeText(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), accentedPolicy),
		"tabs":               strings.ReplaceAll(accentedPolicy, " ", "\t"),
		"no-break spaces":    strings.ReplaceAll(accentedPolicy, " ", "\u00a0"),
		"no spaces":          strings.NewReplacer(" < ", "<", " > ", ">").Replace(accentedPolicy),
		"blank rows":         "\n \n" + strings.ReplaceAll(accentedPolicy, "\n", " \n\n"),
		"curly quotes":       strings.Replace(accentedPolicy, `"arrêt"`, "“arrêt”", 1),
		"low quotes":         strings.Replace(accentedPolicy, `"arrêt"`, "„arrêt“", 1),
		"decomposed accents": norm.NFD.String(accentedPolicy),
		"mixed accents":      norm.NFD.String(declarations) + "goal" + rules,
	} {
		if actual, err := describeSemantics(core.Decode(name, data)); actual != expected {
			t.Errorf("%s: got %s, %v, expected %s", name, actual, err, expected)
		}
	}
}

func TestEncodingErrorsAndTyposReportTheirCause(t *testing.T) {
	const comma = "with a point and no comma"
	replaceOnce := func(old, replacement string) string { return strings.Replace(accentedPolicy, old, replacement, 1) }
	for data, expected := range map[string]string{
		encodeText(t, charmap.Windows1252, accentedPolicy):                                    "save the file as UTF-8",
		encodeText(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), accentedPolicy): "UTF-16 with no byte-order mark",

		replaceOnce("0.0..9.9", "0,0..9,9"):      comma,
		replaceOnce("..9.9", "..9,9"):            comma,
		replaceOnce("< 1.5", "< 1,5"):            comma,
		replaceOnce("< 3", "< 3,000"):            comma,
		replaceOnce("écart, 1.5", "écart, 1,5"):  comma,
		replaceOnce("{ 2.5", "{ 2,5"):            comma,
		replaceOnce("min(écart, 1.5)", "0,5"):    comma,
		replaceOnce("goal", "Goal"):              "lower case: write goal",
		replaceOnce(" and", " AND"):              "lower case: write and",
		replaceOnce("not", "NOT"):                "lower case: write not",
		replaceOnce("held", "Held"):              "lower case: write held",
		replaceOnce("when où", "WHEN où"):        "lower case: write when",
		replaceOnce("when écart", "When écart"):  "lower case: write when",
		replaceOnce("uses", "Uses"):              "lower case: write uses",
		replaceOnce("où == café", "True"):        "lower case: write true",
		replaceOnce("où == café", "DOING LIVRÉ"): "lower case: write doing",
		replaceOnce("since", "Since"):            "did you mean since? Letter case matters",
		replaceOnce("decimal", "Decimal"):        "did you mean decimal? Letter case matters",
		replaceOnce("== café", "== CAFÉ"):        "did you mean café? Letter case matters",
		replaceOnce("== café", "== cafe"):        "did you mean café?",
		replaceOnce(`"arrêt"`, "‘arrêt’"):        `put a phrase between " and "`,
		replaceOnce("0.0..9.9", "0.0…9.9"):       "write ..",
		replaceOnce("écart > 9", "écart > –9"):   "write -",
	} {
		_, err := policylang.Check(core.Decode("test", data))
		if problems, _ := errors.AsType[core.Problems](err); len(problems) == 0 || len(problems) > 2 || !strings.Contains(problems[0].Error(), expected) {
			t.Errorf("got %v, expected %q first, of\n%s", err, expected, data)
		}
	}
}
