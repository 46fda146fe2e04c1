//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/runtime"
)

// writeRows writes header and rowCount rows to path.
func writeRows(b *testing.B, path, header string, rowCount int, formatRow func(id int, rng *rand.Rand) string) {
	file, rng := runtime.Must(os.Create(path)), rand.New(rand.NewPCG(1, 2))
	out := bufio.NewWriter(file)
	_, _ = out.WriteString(header) // Flush returns any error
	for id := range rowCount {
		_, _ = out.WriteString(formatRow(id, rng))
	}
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
}

func newInvoiceFormatter(format string) func(int, *rand.Rand) string {
	return func(id int, rng *rand.Rand) string {
		return fmt.Sprintf(format, id, rng.IntN(5000), []string{"approved", "pending", "rejected"}[rng.IntN(3)],
			rng.IntN(10_000), rng.IntN(100), 1+rng.IntN(12), 1+rng.IntN(28))
	}
}

// writeTables returns a directory with a table in each format. The wide table and the recording have fewer than rowCount rows.
func writeTables(b *testing.B, program string, rowCount int) string {
	directory, wide := b.TempDir(), make([]string, 500)
	writeRows(b, directory+"/t.csv", "id,customer,status,amount,issued\n", rowCount, newInvoiceFormatter("%d,C%04d,%s,%d.%02d,2027-%02d-%02d\n"))
	writeRows(b, directory+"/t.jsonl", "", rowCount, newInvoiceFormatter(`{"id":%d,"customer":"C%04d","status":"%s","amount":%d.%02d,"issued":"2027-%02d-%02d"}`+"\n"))
	writeRows(b, directory+"/u.csv", "customer,region\n", 5000, func(id int, _ *rand.Rand) string { return fmt.Sprintf("C%04d,R%d\n", id, id%20) })
	writeRows(b, directory+"/telemetry.csv", "time,speed\n", rowCount, func(id int, rng *rand.Rand) string {
		timestamp := time.UnixMilli(1_800_000_000_000 + 100*int64(id)).In(time.FixedZone("", 3600))
		return fmt.Sprintf("%s,%d.%03d\n", timestamp.Format("2006-01-02T15:04:05.000Z07:00"), rng.IntN(3), rng.IntN(1000))
	})
	for i := range wide {
		wide[i] = fmt.Sprint("c", i)
	}
	writeRows(b, directory+"/wide.csv", strings.Join(wide, ",")+"\n", rowCount/50, func(_ int, rng *rand.Rand) string {
		for i := range wide {
			wide[i] = fmt.Sprintf("%d.%02d", rng.IntN(10_000), rng.IntN(100))
		}
		return strings.Join(wide, ",") + "\n"
	})
	runtime.Must(exec.Command(program, "demo", "--world", "warehouse", "--robots", "1", "--headless", "--ticks", fmt.Sprint(rowCount/5), "--record", directory+"/t.replay").Output())
	runtime.Must(exec.Command(program, "export", directory+"/t.replay", "--to", "csv", "--out", directory+"/ticks.csv").Output())
	return directory
}

// minDurations holds the minimum wall time and CPU time of a command.
type minDurations struct{ wall, cpu time.Duration }

func (durations *minDurations) measureCommand(cmd *exec.Cmd) {
	start := time.Now()
	runtime.Must(cmd.Output())
	durations.wall, durations.cpu = min(durations.wall, time.Since(start)), min(durations.cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
}

// measurePeakMB polls the peak resident memory of cmd. The figure in rusage would include the parent's.
func measurePeakMB(b *testing.B, cmd *exec.Cmd) (peak float64) {
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		_, rest, running := strings.Cut(string(status), "VmHWM:")
		if !running {
			break
		}
		peak = runtime.Must(strconv.ParseFloat(strings.Fields(rest)[0], 64)) / 1024
		time.Sleep(5 * time.Millisecond)
	}
	if err := cmd.Wait(); err != nil {
		b.Fatal(err)
	}
	return peak
}

// BenchmarkQuery alternates with sqlite3, which imports the same rows into memory and queries them.
func BenchmarkQuery(b *testing.B) {
	sqlite, program := need.Program(b, "sqlite3"), filepath.Join(b.TempDir(), "bridle")
	runtime.Must(exec.Command("go", "build", "-o", program, ".").Output())
	const csv, approved = ".import --csv t.csv t", `filter(status == "approved") | sum(amount)`
	for _, rows := range []int{100_000, 1_000_000} {
		directory := writeTables(b, program, rows)
		newCommand := func(name string, args []string) *exec.Cmd {
			cmd := exec.Command(name, args...)
			cmd.Dir = directory
			return cmd
		}
		for _, c := range []struct {
			name, pipeline, file string
			sql                  []string
		}{
			{"sum", approved, "t.csv", []string{csv, "select sum(amount) from t where status = 'approved'"}},
			{"top", `filter(issued >= "2027-07-01") | top(10, amount)`, "t.csv", []string{csv, "select * from t where issued >= '2027-07-01' order by amount + 0 desc limit 10"}},
			{"group", "group(customer) | count, mean(amount)", "t.csv", []string{csv, "select customer, count(*), avg(amount) from t group by 1"}},
			{"unique", "group(id) | sum(amount) | top(10)", "t.csv", []string{csv, "select id, sum(amount) from t group by 1 order by 2 desc limit 10"}},
			{"join", `join("u.csv", customer) | group(region) | sum(amount)`, "t.csv", []string{csv, ".import --csv u.csv u", "select region, sum(amount) from t join u using (customer) group by 1"}},
			{"minute", `group(truncate(time, "minute")) | mean(speed)`, "telemetry.csv", []string{".import --csv telemetry.csv t", "select strftime('%Y-%m-%dT%H:%M', time), avg(speed) from t group by 1"}},
			{"median", "median(amount)", "t.csv", []string{csv, "select avg(a) from (select amount + 0 a from t order by 1 limit 2 offset (select count(*) / 2 - 1 from t))"}},
			{"wide", "sum(c7)", "wide.csv", []string{".import --csv wide.csv t", "select sum(c7) from t"}},
			{"jsonl", approved, "t.jsonl", []string{"create table t(j)", ".import t.jsonl t", "select sum(j ->> 'amount') from t where j ->> 'status' = 'approved'"}},
			{"recording", "group(goal) | mean(battery)", "t.replay", []string{".import --csv ticks.csv t", "select goal, avg(battery) from t group by 1"}},
		} {
			b.Run(fmt.Sprint(c.name, "/", rows), func(b *testing.B) {
				bridleArgs, sqliteArgs := []string{"query", "rows | " + c.pipeline, c.file}, append([]string{":memory:"}, c.sql...)
				bridleTimes, sqliteTimes := minDurations{time.Hour, time.Hour}, minDurations{time.Hour, time.Hour}
				for b.Loop() {
					bridleTimes.measureCommand(newCommand(program, bridleArgs))
					sqliteTimes.measureCommand(newCommand(sqlite, sqliteArgs))
				}
				for unit, value := range map[string]float64{
					"ns/op": 0, "cpu-s": bridleTimes.cpu.Seconds(), "ratio": bridleTimes.wall.Seconds() / sqliteTimes.wall.Seconds(), "cpu-ratio": bridleTimes.cpu.Seconds() / sqliteTimes.cpu.Seconds(),
					"MB": measurePeakMB(b, newCommand(program, bridleArgs)), "sqlite-MB": measurePeakMB(b, newCommand(sqlite, sqliteArgs)),
				} {
					b.ReportMetric(value, unit)
				}
			})
		}
	}
}
