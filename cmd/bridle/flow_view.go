package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/bridle/bridle/flows/procedure"
)

// isRunLog reports whether path is the log of a procedure's run. The caller reports a path that cannot be read.
func isRunLog(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	isLog, err := procedure.IsLog(path)
	return isLog && err == nil
}

// listRunLogCommands returns the commands that show the run whose log is at path, one on each line.
func listRunLogCommands(path string) string {
	return fmt.Sprintf("  draw its path:  bridle flow draw %s --out %s\n  list its steps: bridle flow replay %[1]s",
		quoteForShell(path), quoteForShell(strings.TrimSuffix(path, filepath.Ext(path))+".svg"))
}

// viewRunLog draws the run's path on the page of --html, or else in a temporary file whose URL it prints.
func (f *viewFlags) viewRunLog(ctx context.Context, path string) error {
	if f.isTickSet || f.png != "" || f.agent != "" || f.policyFile != "" {
		return usagef("%s is the log of a procedure's run, which takes only --html\n%s", path, listRunLogCommands(path))
	}
	svg, err := new(libraryFlags).openLibrary().DrawProcedure(path)
	if err != nil {
		return err
	}
	if f.html != "" {
		return writeAtomically(ctx, f.html, f.force, path, func(out io.Writer) error {
			_, err := io.WriteString(out, "<!doctype html>\n<meta charset=\"utf-8\">\n<title>The path of a run</title>\n"+svg)
			return err
		})
	}
	file, err := os.CreateTemp("", "bridle-run-*.svg")
	if err != nil {
		return err
	}
	_, err = file.WriteString(svg)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file.Name()), "/")}
	_, err = fmt.Printf("%s is the log of a procedure's run. Open the diagram of its path in a browser:\n\n  %s\n\nThat file is temporary. You can also\n%s\n", path, &location, listRunLogCommands(path))
	return err
}
