package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/runtime"
)

// Neovim starts the real command, with the set-up lines of the manual as its only configuration.
func TestNeovimUsesTheLanguageServer(t *testing.T) {
	neovim := need.Program(t, "nvim")
	_, configuration, _ := strings.Cut(string(runtime.Must(os.ReadFile("../../docs/editors.md"))), "```lua\n")
	configuration, _, _ = strings.Cut(configuration, "```")
	directory := t.TempDir()
	for name, text := range map[string]string{
		"init.lua":        configuration,
		"guard.bridle":    "\ufeffagent guard\r\nfact 𝑥größe: int 0..9\r\nfact battery: int 0..100\r\naction wait\r\naction fire uses gun\r\nfallback wait\r\n",
		"sniper.bridle":   "agent sniper extends \"guard.bridle\"\norder \"停止 🛑\" forbids gun when 𝑥größe > batery\ngoal SHOOT { fire }\n",
		"guard.scenarios": "scenario \"waits\"\n  set 𝑥größe = 1\n  expect fallback\n",
	} {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, neovim, "--headless", "-n", "-i", "NONE", "-u", "init.lua", "-l", runtime.Must(filepath.Abs("testdata/lsp_neovim.lua")))
	cmd.Dir = directory
	for _, kind := range []string{"CONFIG", "DATA", "STATE", "CACHE"} {
		cmd.Env = append(cmd.Environ(), "XDG_"+kind+"_HOME="+t.TempDir())
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for name, expected := range map[string]string{
		"guard.bridle": "\ufeffagent guard\r\nfact size: int 0..9\r\n", "sniper.bridle": "forbids gun when size > battery\n", "guard.scenarios": "set size = 1\n",
	} {
		if actual := string(runtime.Must(os.ReadFile(filepath.Join(directory, name)))); !strings.Contains(actual, expected) {
			t.Errorf("%s is %q, expected %q in it", name, actual, expected)
		}
	}
}
