package auditlog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/runtime"
)

// goldenDirectory has a log of format version 1. Never regenerate it.
const goldenDirectory = "testdata/version1"

var goldenEntries = []fleetapi.AuditEntry{
	{Time: getTime(0), Target: "r1", Text: "halt", Status: orders.Accepted, Kind: fleetapi.OrderEntry, Share: "1of1"},
	{
		Time: getTime(1), Issuer: "夜勤", Target: "dock", Text: "cancel\n\"halt\"", Status: orders.Refused, Kind: fleetapi.CancellationEntry,
		Share: "1of1", ID: json.RawMessage(`"a7"`), Cause: "it names no standing order", RefusedRobots: []string{"r1", "r2"},
	},
	{Time: getTime(2), Issuer: "lead", Target: "all", Text: "cancel all", Status: orders.Accepted, Kind: fleetapi.OverrideEntry, Share: "1of1", Overrides: new("")},
	{Time: getTime(3), Issuer: "day", Target: "r2", Text: "halt", Status: orders.Lapsed, Kind: fleetapi.LapseEntry, Share: "1of1"},
}

func getTime(seconds int) time.Time { return time.Date(2027, 1, 5, 14, 3, seconds, 250e6, time.UTC) }

func readAll(directory string) (entries []fleetapi.AuditEntry, errorTexts []string) {
	for entry, err := range Read(directory) {
		if err != nil {
			errorTexts = append(errorTexts, err.Error())
		} else {
			entries = append(entries, entry)
		}
	}
	return entries, errorTexts
}

func requireEntries(t *testing.T, directory string, expected []fleetapi.AuditEntry) {
	t.Helper()
	if entries, errorTexts := readAll(directory); errorTexts != nil || len(entries) != len(expected) || len(entries) > 0 && !reflect.DeepEqual(entries, expected) {
		t.Fatalf("got %v and the errors %v, expected %v", entries, errorTexts, expected)
	}
}

func appendEntries(t *testing.T, directory, share string, entries ...fleetapi.AuditEntry) {
	t.Helper()
	if err := runtime.Must(Open(directory, share)).Append(entries...); err != nil {
		t.Fatal(err)
	}
}

// installFile returns a state directory whose log has the contents data.
func installFile(t *testing.T, data []byte) string {
	t.Helper()
	directory := t.TempDir()
	runtime.Must(Open(directory, "1of1"))
	if err := os.WriteFile(getPath(directory, "1of1"), data, 0o600); err != nil {
		t.Fatal(err)
	}
	return directory
}

func readGoldenFile() []byte { return runtime.Must(os.ReadFile(getPath(goldenDirectory, "1of1"))) }

func TestTheGoldenFileIsReadAndWrittenExactly(t *testing.T) {
	requireEntries(t, goldenDirectory, goldenEntries)
	requireEntries(t, installFile(t, bytes.ReplaceAll(readGoldenFile(), []byte("\n"), []byte("\r\n"))), goldenEntries)
	directory := t.TempDir()
	appendEntries(t, directory, "1of1", goldenEntries...)
	if written := runtime.Must(os.ReadFile(getPath(directory, "1of1"))); !bytes.Equal(written, readGoldenFile()) {
		t.Fatalf("the file is\n%s", written)
	}
}

func TestAnInterruptedAppendLosesNoEarlierEntry(t *testing.T) {
	data := readGoldenFile()
	lastLineStart := bytes.LastIndexByte(data[:len(data)-1], '\n') + 1
	for size, entryCount := range map[int]int{len(header): 0, len(header) + 3: 0, lastLineStart + 1: 3, len(data) - 2: 3, len(data) - 1: 4} {
		directory := installFile(t, data[:size])
		requireEntries(t, directory, goldenEntries[:entryCount])
		appendEntries(t, directory, "1of1", goldenEntries[entryCount:]...)
		requireEntries(t, directory, goldenEntries)
	}
}

func TestDamageIsReportedWithItsLine(t *testing.T) {
	entries, errorTexts := readAll(installFile(t, bytes.Replace(readGoldenFile(), []byte("lead"), []byte("load"), 1)))
	if len(entries) != 3 || len(errorTexts) != 1 || !strings.Contains(errorTexts[0], "1of1.audit:4: the entry is damaged") {
		t.Fatal(entries, errorTexts)
	}
	for firstLine, expected := range map[string]string{"bridle audit log 2\n": "upgrade Bridle", "time,issuer\n": "not a bridle audit log"} {
		directory := installFile(t, []byte(firstLine))
		_, errorTexts := readAll(directory)
		if _, err := Open(directory, "1of1"); !strings.Contains(fmt.Sprint(err), expected) || !strings.Contains(fmt.Sprint(errorTexts), expected) {
			t.Errorf("for %q, Open gives %v and Read gives %v", firstLine, err, errorTexts)
		}
	}
}

func TestAnEmptiedFileIsStartedAgain(t *testing.T) {
	directory := installFile(t, nil)
	appendEntries(t, directory, "1of1", goldenEntries...)
	requireEntries(t, directory, goldenEntries)
}

func TestTheLogsOfSharesAreMergedByTime(t *testing.T) {
	directory := t.TempDir()
	var all []fleetapi.AuditEntry
	entriesByShare := map[string][]fleetapi.AuditEntry{}
	for i := range 3000 {
		entry := fleetapi.AuditEntry{Time: getTime(i), Text: strings.Repeat("x", 200), Share: fmt.Sprintf("%dof2", 1+i%3/2)}
		all, entriesByShare[entry.Share] = append(all, entry), append(entriesByShare[entry.Share], entry)
	}
	for share, entries := range entriesByShare {
		appendEntries(t, directory, share, entries...)
	}
	requireEntries(t, directory, all)
	for before, expected := range map[time.Time][]fleetapi.AuditEntry{{}: all[2990:], getTime(100): all[90:100], getTime(4): all[:4]} {
		if entries := runtime.Must(ReadNewest(directory, []string{"1of2", "2of2"}, before, 10)); !reflect.DeepEqual(entries, expected) {
			t.Errorf("before %v, got %v", before, entries)
		}
	}
}

// FuzzLog verifies that an appended entry can be read, whatever the file held before.
func FuzzLog(f *testing.F) {
	f.Add(readGoldenFile())
	f.Add([]byte(header + "00000000 \n\x00"))
	f.Add([]byte(strings.TrimSpace(header)))
	f.Fuzz(func(t *testing.T, data []byte) {
		directory := installFile(t, data)
		readAll(directory)
		if _, err := Open(directory, "1of1"); err != nil {
			return
		}
		appendEntries(t, directory, "1of1", goldenEntries[1])
		if entries, _ := readAll(directory); len(entries) == 0 || !reflect.DeepEqual(entries[len(entries)-1], goldenEntries[1]) {
			t.Fatal(entries)
		}
	})
}
