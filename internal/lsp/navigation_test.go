package lsp

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/protocol"
)

func (c *testClient) findDefinition(name, marked string) string {
	locations, _ := must(c.Definition(c.ctx, &protocol.DefinitionParams{TextDocumentPositionParams: c.findPosition(name, marked)})).(protocol.LocationSlice)
	if len(locations) == 0 {
		return ""
	}
	return c.formatLocation(locations[0].URI, locations[0].Range)
}

func TestDefinition(t *testing.T) {
	files := newWorkspaceFiles()
	files["guard.bridle"] = "\ufeff" + guardPolicy
	c := startClient(t, files)
	for _, test := range [][3]string{
		{"guard.bridle", "n.dist|ance", "guard.bridle: fact noises: list 8 { [distance]: decimal 0.0..9.0 }"},
		{"guard.bridle", "target.|distance", "guard.bridle: fact contacts: list 8 key id { id: int 0..99, [distance]: int 0..600 }"},
		{"guard.bridle", "when c|.distance", "guard.bridle: goal ATTACK for [c] in contacts when c.distance < reach and heat < 90 { fire }"},
		{"guard.bridle", "{z: Zo|ne}", "guard.bridle: enum [Zone] { floor, loading_dock }"},
		{"guard.bridle", "at |n", `guard.bridle: order "under {[n]}" caps move.speed at n`},
		{"guard.bridle", "forbids g|un", "guard.bridle: action fire uses [gun]"},
		{"guard.bridle", "{ fi|re }", "guard.bridle: action [fire] uses gun"},
		{"guard.bridle", "full ch|arge", ""},
		{"units/sniper.bridle", "batt|ery", "guard.bridle: fact [battery]: int 0..100"},
		{"units/sniper.bridle", "param re|ach", "guard.bridle: param [reach]: int 1..50 = 10"},
		{"units/sniper.bridle", "goal SEA|RCH", "guard.bridle: goal [SEARCH] when since(battery < 20) > 3 and margin > 0 sequence {"},
		{"units/sniper.bridle", "../gu|ard", "guard.bridle: []agent guard"},
		{"units/sniper.scenarios", "SEARCH.app|roach", "units/sniper.bridle: override goal SEARCH { [approach]: move(speed: 0.5, to: zone) }"},
		{"invoice.flow", "calls dou|ble", "double.flow: procedure [double]"},
		{"invoice.flow", "= res|ult", "double.flow: output [result]: int 0..20"},
	} {
		expectEqual(t, c.findDefinition(test[0], test[1]), test[2])
	}
	c.setBuffer("guard.bridle", "\n\nlet broken = (\n"+strings.Replace(guardPolicy, "battery: int 0..100", "battery: int 0..99", 1))
	expectEqual(t, c.findDefinition("units/sniper.bridle", "batt|ery"), "guard.bridle: fact [battery]: int 0..99")
}

func TestNamesResolveInsideDeclarationsWithSyntaxErrors(t *testing.T) {
	c := startClient(t, nil)
	for _, broken := range []string{
		"goal NEW when (bat|tery < ) { fire }", "goal NEW when bat|tery <", "goal NEW {\n  move(speed: \n  fire when bat|tery > 1\n", "let x = min(bat|tery,", "goal NEW when bat|tery > 1 { 5 }",
	} {
		c.setBuffer("a.bridle", strings.ReplaceAll(broken, "|", "")+"\n"+guardPolicy)
		expectEqual(t, c.findDefinition("a.bridle", broken), "a.bridle: fact [battery]: int 0..100")
	}
	c.setBuffer("double.flow", strings.Replace(doubleProcedure, "  reads amount\n", "  5 wrong\n  reads amount,\n", 1))
	expectEqual(t, c.findDefinition("double.flow", "reads am|ount"), "double.flow: input [amount]: int 0..10")
}

func TestReferencesFollowTheCheckerAndNotTheSpelling(t *testing.T) {
	c := startClient(t, newWorkspaceFiles())
	var lines []string
	for _, l := range must(c.References(c.ctx, &protocol.ReferenceParams{TextDocumentPositionParams: c.findPosition("guard.bridle", "n.|distance")})) {
		lines = append(lines, c.formatLocation(l.URI, l.Range))
	}
	expectEqual(t, strings.Join(lines, "\n"), "guard.bridle: fire when any(n in noises when n.[distance] < 2)")
}

func TestRename(t *testing.T) {
	for _, test := range []struct {
		name, marked string
		replaced     []string // each has the old name in brackets, and is replaced wherever it occurs outside unrelated.bridle
	}{
		{"units/sniper.bridle", "batt|ery", []string{"[battery]"}},
		{"guard.bridle", "goal |SEARCH", []string{"[SEARCH]"}},
		{"guard.scenarios", "re|ach = 5", []string{" [reach]"}},
		{"guard.bridle", "|approach:", []string{"[approach]"}},
		{"guard.bridle", "action fi|re", []string{"action [fire]", "{ [fire]", "[fire] when", ".[fire]"}},
		{"guard.bridle", "enum Z|one", []string{"[Zone]"}},
		{"guard.bridle", "to: load|ing_dock", []string{"[loading_dock]", "[Loading dock]"}},
		{"guard.bridle", "== |z", []string{"{[z]", "== [z]", "!= [z]"}},
		{"guard.bridle", "state he|at", []string{"[heat]"}},
		{"guard.bridle", "move.sp|eed", []string{"[speed]"}},
		{"double.flow", "input am|ount", []string{"[amount]"}},
		{"invoice.flow", "output to|tal", []string{"{[total]}", "output [total]", "s [total]"}},
	} {
		files := newWorkspaceFiles()
		files["guard.bridle"] += "let broken = 1 +\n"
		c := startClient(t, files)
		changes := must(c.Rename(c.ctx, &protocol.RenameParams{TextDocumentPositionParams: c.findPosition(test.name, test.marked), NewName: "renamed"})).Changes
		for _, name := range slices.Sorted(maps.Keys(files)) {
			expected := files[name]
			for _, pattern := range test.replaced {
				before, rest, _ := strings.Cut(pattern, "[")
				oldName, after, _ := strings.Cut(rest, "]")
				if name != "unrelated.bridle" {
					expected = strings.ReplaceAll(expected, before+oldName+after, before+"renamed"+after)
				}
			}
			expectEqual(t, applyTextEdits(files[name], changes[c.getIdentifier(name).URI]), expected)
		}
	}
}

func TestUnsafeRenamesAreRefused(t *testing.T) {
	files := newWorkspaceFiles()
	files["units/child.bridle"] = "agent child extends \"../guard.bridle\"\nfact charge: bool\n) margin\nlet near = any(a in contacts when any(b in contacts when a.id < b.id))\n"
	c := startClient(t, files)
	for _, test := range [][4]string{
		{"guard.bridle", "fact bat|tery", "when", "is not a name"},
		{"guard.bridle", "fact bat|tery", "two words", "is not a name"},
		{"guard.bridle", "fact bat|tery", "heat", "would cause an error"},
		{"guard.bridle", "fact bat|tery", "charge", "child.bridle:2: charge is declared twice"},
		{"units/child.bridle", "any(|b in", "a", "would change the meaning of a"},
		{"guard.bridle", "let mar|gin", "slack", "an error hides what margin means at child.bridle:3"},
		{"guard.bridle", "fall|back", "other", "no declared name"},
		{"invoice.flow", "calls dou|ble", "other", "the name of its file"},
	} {
		_, err := c.Rename(c.ctx, &protocol.RenameParams{TextDocumentPositionParams: c.findPosition(test[0], test[1]), NewName: test[2]})
		if err == nil || !strings.Contains(err.Error(), test[3]) {
			t.Errorf("renaming %s to %s gave the error %v, expected %q", test[1], test[2], err, test[3])
		}
	}
}

func TestHover(t *testing.T) {
	c := startClient(t, newWorkspaceFiles())
	for _, test := range [][3]string{
		{"guard.bridle", "and mar|gin", "let margin: int -50..150"},
		{"guard.bridle", "n.dis|tance", "field noises.distance: decimal 0.0..9.0"},
		{"guard.bridle", "and zo|ne", "fact zone: Zone { floor, loading_dock }"},
		{"guard.bridle", "sin|ce(", "since(person < 3)"},
		{"units/sniper.bridle", "bat|tery", "# guard.bridle:8\n# Per cent of a full charge.\nfact battery: int 0..100"},
		{"guard.scenarios", "re|ach", "param reach: int 1..50"},
		{"invoice.flow", "passes am|ount", "input amount: int 0..10"},
	} {
		hover := must(c.Hover(c.ctx, &protocol.HoverParams{TextDocumentPositionParams: c.findPosition(test[0], test[1])}))
		if content, _ := hover.Contents.(*protocol.MarkupContent); !strings.Contains(content.Value, test[2]) {
			t.Errorf("the hover at %s is %q, expected %q in it", test[1], content.Value, test[2])
		}
	}
}

func formatOutline(symbols []protocol.DocumentSymbol) string {
	var names []string
	for _, symbol := range symbols {
		names = append(names, strings.TrimSuffix(symbol.Name+"("+formatOutline(symbol.Children)+")", "()"))
	}
	return strings.Join(names, " ")
}

func TestSymbols(t *testing.T) {
	c := startClient(t, newWorkspaceFiles())
	for name, expected := range map[string]string{
		"units/sniper.bridle": "sniper RETREAT(move) SEARCH(approach)", "invoice.flow": "invoice quantity total compute confirm", "guard.scenarios": `"attacks"`,
		"guard.bridle": "guard Zone(floor loading_dock) reach battery zone contacts(id distance) noises(distance) target margin heat wait move(speed to) fire " +
			`ATTACK(fire) SEARCH(approach fire) "stay out of {z: Zone}"(z) "hold fire" "under {n}"(n)`,
	} {
		outline, _ := must(c.DocumentSymbol(c.ctx, &protocol.DocumentSymbolParams{TextDocument: c.getIdentifier(name)})).(protocol.DocumentSymbolSlice)
		expectEqual(t, formatOutline(outline), expected)
	}
	found := string(must(protocol.Marshal(must(c.Symbols(c.ctx, &protocol.WorkspaceSymbolParams{Query: "retr"})))))
	if strings.Count(found, `"name"`) != 1 || !strings.Contains(found, "units/sniper.bridle") {
		t.Errorf("the search for retr found %s", found)
	}
}

func TestSemanticTokens(t *testing.T) {
	c := startClient(t, nil)
	const text = "\ufefffact 𝑥: bool # é\r\n\r\n  goal G when known(𝑥) {"
	c.setBuffer("a.bridle", text)
	var position protocol.Position
	var tokens []string
	for token := range slices.Chunk(must(c.SemanticTokensFull(c.ctx, &protocol.SemanticTokensParams{TextDocument: c.getIdentifier("a.bridle")})).Data, 5) {
		if token[0] > 0 {
			position = protocol.Position{Line: position.Line + token[0]}
		}
		position.Character += token[1]
		end := protocol.Position{Line: position.Line, Character: position.Character + token[2]}
		tokens = append(tokens, text[findOffset(text, position):findOffset(text, end)]+"="+tokenTypes[token[3]])
	}
	expectEqual(t, strings.Join(tokens, " "), "fact=keyword 𝑥=variable bool=keyword # é=comment goal=keyword G=class when=keyword known=function 𝑥=variable")
}
