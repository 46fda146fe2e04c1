package main

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/runtime"
)

var updateTutorial = flag.Bool("tutorial", false, "rewrite the output that the tutorial shows")

// A fenced block of the tutorial has a language, and after it an optional file name.
var fencedBlock = regexp.MustCompile("(?ms)^```(\\w+) ?(\\S*)\n(.*?)^```$")

func TestTheTutorialRunsAsItIsWritten(t *testing.T) {
	need.Program(t, "go")
	path := runtime.Must(filepath.Abs("../../docs/tutorial.md"))
	text := strings.ReplaceAll(string(runtime.Must(os.ReadFile(path))), "\r\n", "\n")
	t.Setenv("XDG_RUNTIME_DIR", shortTempDir(t))
	t.Chdir(t.TempDir())
	text = fencedBlock.ReplaceAllStringFunc(text, func(block string) string {
		m := fencedBlock.FindStringSubmatch(block)
		switch language, file, body := m[1], m[2], m[3]; {
		case language == "console":
			actual := runConsoleBlock(t, body)
			if actual != body && !*updateTutorial {
				t.Errorf("the tutorial shows:\n%s\nbut the output is this, which -tutorial writes into it:\n%s", body, actual)
			}
			return "```console\n" + actual + "```"
		case language == "diff":
			applyEdit(t, file, body)
		case file != "":
			saveOrCompare(t, file, body)
		}
		return block
	})
	if _, err := os.Stat("tick-2.png"); err != nil {
		t.Fatal("the tutorial did not write its PNG file: ", err)
	}
	if *updateTutorial {
		writeText(t, path, text)
	}
}

// runConsoleBlock runs the lines of block that start with a prompt, and returns them with their output.
func runConsoleBlock(t *testing.T, block string) string {
	var transcript strings.Builder
	for line := range strings.Lines(block) {
		command, hasPrompt := strings.CutPrefix(strings.TrimSpace(line), "$ ")
		if !hasPrompt {
			continue
		}
		transcript.WriteString(line)
		if directory, ok := strings.CutPrefix(command, "cd "); ok {
			t.Chdir(directory)
			continue
		}
		out, err := exec.Command(need.Program(t, "sh"), "-c", command).CombinedOutput()
		if isRefused := strings.Contains(string(out), " is refused: "); isRefused != (err != nil) {
			t.Fatalf("%s: %v\n%s", command, err, out)
		}
		transcript.Write(out)
	}
	return transcript.String()
}

func applyEdit(t *testing.T, file, diff string) {
	var before, after string
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	text := string(runtime.Must(os.ReadFile(file)))
	if n := strings.Count(text, before); n != 1 {
		t.Fatalf("%s has this %d times:\n%s", file, n, before)
	}
	writeText(t, file, strings.Replace(text, before, after, 1))
}

func saveOrCompare(t *testing.T, file, block string) {
	if text, err := os.ReadFile(file); errors.Is(err, fs.ErrNotExist) {
		writeText(t, file, block)
	} else if string(text) != block {
		t.Errorf("the tutorial differs from the actual %s:\n%s", file, text)
	}
}

func writeText(t *testing.T, file, text string) {
	if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}
