package lsp

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.lsp.dev/protocol"
)

func TestFixturesHaveNoErrors(t *testing.T) {
	c := startClient(t, newWorkspaceFiles())
	for name, text := range newWorkspaceFiles() {
		c.setBuffer(name, text)
		expectEqual(t, fmt.Sprint(name, c.receiveDiagnostics(name)), name+"[]")
	}
}

func TestPositionsAreInUTF16Units(t *testing.T) {
	const line = "order \"停止 🛑 e\u0301\" forbids legs when 𝑥温度 > [batery]"
	for _, prefix := range []string{"", "\ufeff"} {
		for _, lineBreak := range []string{"\n", "\r\n", "\r"} {
			for _, lines := range [][]string{{line, "fact 𝑥温度: int 0..9"}, {"fact 𝑥温度: int 0..9", line}} {
				c := startClient(t, nil)
				text := prefix + strings.NewReplacer("\n", lineBreak, "[", "", "]", "").Replace(strings.Join(lines, "\n")+"\n"+guardPolicy)
				c.setBuffer("a.bridle", text)
				id := c.getIdentifier("a.bridle")
				actual := c.formatLocation(id.URI, c.waitForDiagnostic("a.bridle", "did you mean battery?").Range)
				expectEqual(t, strings.ReplaceAll(actual, "\ufeff", ""), "a.bridle: "+line)
				changes := must(c.Rename(c.ctx, &protocol.RenameParams{TextDocumentPositionParams: c.findPosition("a.bridle", "𝑥温|度 >"), NewName: "größe"})).Changes
				expectEqual(t, applyTextEdits(text, changes[id.URI]), strings.ReplaceAll(text, "𝑥温度", "größe"))
			}
		}
	}
}

func TestProofsAndScenariosReportAfterTheErrors(t *testing.T) {
	for _, test := range []struct{ name, text, message, location string }{
		{"guard.bridle", "\ufeff" + guardPolicy + "invariant calm: never gun when battery > 50\n", "for example:", "invariant [calm]: never gun when battery > 50"},
		{"guard.bridle", guardPolicy + "fact spare: bool\n", "spare", "fact [spare]: bool"},
		{"double.flow", strings.Replace(doubleProcedure, "= amount * 2\n}", "= amount\n}", 1), "it is false that", "ensures [result == amount * 2]"},
		{"guard.scenarios", guardScenarios + "  expect SEARCH\n", "ATTACK", "[expect SEARCH]"},
	} {
		c := startClient(t, newWorkspaceFiles())
		c.setBuffer(test.name, test.text)
		expectEqual(t, len(c.receiveDiagnostics(test.name)), 0)
		expectEqual(t, c.formatLocation(c.getIdentifier(test.name).URI, c.waitForDiagnostic(test.name, test.message).Range), test.name+": "+test.location)
	}
}

func TestAnEditDiscardsThePendingProof(t *testing.T) {
	c := startClient(t, nil)
	c.setBuffer("a.bridle", guardPolicy+"invariant old: never gun when battery > 50\n")
	c.setBuffer("a.bridle", guardPolicy+"invariant new: never gun when battery > 50\n")
	expectEqual(t, len(c.receiveDiagnostics("a.bridle")), 0)
	if proved := fmt.Sprint(c.receiveDiagnostics("a.bridle")); !strings.Contains(proved, "new is false") {
		t.Errorf("the second version has the diagnostics %s", proved)
	}
}

func TestCancellationStopsAProof(t *testing.T) {
	for path, text := range map[string]string{"a.bridle": guardPolicy + "invariant calm: never gun when battery > 50\n", "double.flow": doubleProcedure} {
		d := document{path: path, language: getLanguage(path)}.withText(text)
		var isCancelled atomic.Bool
		isCancelled.Store(true)
		if problems := new(snapshot).withDocuments().checkDocument(d).runProofs(&isCancelled).errors; !strings.Contains(problems.Error(), "unproven") {
			t.Errorf("the cancelled proof of %s has the problems %v", path, problems)
		}
	}
}

func TestAParentsBufferOverridesItsFileUntilItCloses(t *testing.T) {
	const child = "units/sniper.bridle"
	c := startClient(t, newWorkspaceFiles())
	c.setBuffer(child, sniperPolicy)
	c.setBuffer("guard.bridle", strings.Replace(guardPolicy, "heat < 90", "heet < 90", 1))
	diagnostic := c.waitForDiagnostic(child, "guard.bridle:21: there is no fact or let heet")
	expectEqual(t, c.formatLocation(c.getIdentifier(child).URI, diagnostic.Range), child+`: agent sniper extends ["../guard.bridle"]`)
	related := diagnostic.RelatedInformation[0].Location
	expectEqual(t, c.formatLocation(related.URI, related.Range), "guard.bridle: goal ATTACK for c in contacts when c.distance < reach and [heet] < 90 { fire }")

	c.checkError(c.DidClose(c.ctx, &protocol.DidCloseTextDocumentParams{TextDocument: c.getIdentifier("guard.bridle")}))
	expectEqual(t, len(c.receiveDiagnostics(child)), 0)

	c.writeFile("guard.bridle", strings.ReplaceAll(guardPolicy, "battery", "charge"))
	c.checkError(c.DidChangeWatchedFiles(c.ctx, &protocol.DidChangeWatchedFilesParams{Changes: []protocol.FileEvent{{URI: c.getIdentifier("guard.bridle").URI, Type: protocol.FileChangeTypeChanged}}}))
	c.waitForDiagnostic(child, "there is no fact or let battery")
}

func TestScenariosWithNoPolicyAreReportedAsUnchecked(t *testing.T) {
	c := startClient(t, nil)
	c.setBuffer("a.scenarios", guardScenarios)
	expectEqual(t, c.waitForDiagnostic("a.scenarios", "not checked").Severity, protocol.DiagnosticSeverityWarning)
}

// BenchmarkDiagnostics alternates between a valid fighter and one with a misspelt name.
func BenchmarkDiagnostics(b *testing.B) {
	const name, limit = "fighter.bridle", 50 * time.Millisecond
	text := string(must(os.ReadFile("../../sim/fighter/" + name)))
	c := startClient(b, nil)
	var latencies []time.Duration
	for b.Loop() {
		errorCount := len(latencies) % 2
		start := time.Now()
		c.setBuffer(name, text+strings.Repeat("let added = helth\n", errorCount))
		diagnostics := c.receiveDiagnostics(name)
		latencies = append(latencies, time.Since(start))
		expectEqual(b, len(diagnostics), errorCount)
	}
	slices.Sort(latencies)
	median := latencies[len(latencies)/2]
	b.ReportMetric(median.Seconds()*1000, "median-ms")
	b.ReportMetric(latencies[len(latencies)*99/100].Seconds()*1000, "p99-ms")
	if median > limit {
		b.Errorf("the median latency %v exceeds %v", median, limit)
	}
}
