package lsp

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// testClient is an editor that talks to a real server over pipes. It computes positions without the server's code.
type testClient struct {
	protocol.Server
	t           testing.TB
	ctx         context.Context
	directory   string
	texts       map[string]string // by file name
	versions    map[string]int32  // of the open files
	diagnostics chan *protocol.PublishDiagnosticsParams
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// startClient writes files to a new workspace, and initialises a server for it.
func startClient(t testing.TB, files map[string]string) *testClient {
	c := &testClient{t: t, ctx: t.Context(), directory: t.TempDir(), texts: map[string]string{}, versions: map[string]int32{}, diagnostics: make(chan *protocol.PublishDiagnosticsParams, 10_000)}
	for name, text := range files {
		c.writeFile(name, text)
	}
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	served := make(chan error)
	go func() { served <- Serve(context.Background(), "test", serverIn, serverOut) }()
	connection := jsonrpc2.NewConn(jsonrpc2.NewStream(struct {
		io.ReadCloser
		io.Writer
	}{clientIn, clientOut}), jsonrpc2.WithCodec(codec{}))
	connection.Go(context.Background(), func(_ context.Context, request *jsonrpc2.Request) (any, error) {
		var params protocol.PublishDiagnosticsParams
		err := protocol.Unmarshal(slices.Clone(request.Params()), &params)
		c.diagnostics <- &params
		return nil, err
	})
	c.Server = protocol.ServerDispatcher(connection)
	t.Cleanup(func() {
		c.checkError(c.Shutdown(context.Background()))
		c.checkError(c.Exit(context.Background()))
		c.checkError(<-served)
		c.checkError(clientOut.Close())
		c.checkError(serverOut.Close())
	})
	var params protocol.InitializeParams
	params.WorkspaceFolders = protocol.NewNullable([]protocol.WorkspaceFolder{{URI: uri.File(c.directory)}})
	must(c.Initialize(c.ctx, &params))
	return c
}

func (c *testClient) checkError(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *testClient) writeFile(name, text string) {
	path := filepath.Join(c.directory, name)
	c.checkError(os.MkdirAll(filepath.Dir(path), 0o777))
	c.checkError(os.WriteFile(path, []byte(text), 0o666))
	c.texts[name] = strings.TrimPrefix(text, "\ufeff") // as an editor shows a file
}

func (c *testClient) getIdentifier(name string) protocol.TextDocumentIdentifier {
	return protocol.TextDocumentIdentifier{URI: uri.File(filepath.Join(c.directory, name))}
}

func (c *testClient) getFileName(u uri.URI) string {
	return filepath.ToSlash(must(filepath.Rel(c.directory, u.FsPath())))
}

// setBuffer opens or changes a buffer.
func (c *testClient) setBuffer(name, text string) {
	c.texts[name] = text
	c.versions[name]++
	if c.versions[name] == 1 {
		c.checkError(c.DidOpen(c.ctx, &protocol.DidOpenTextDocumentParams{TextDocument: protocol.TextDocumentItem{URI: c.getIdentifier(name).URI, Version: 1, Text: text}}))
		return
	}
	c.checkError(c.DidChange(c.ctx, &protocol.DidChangeTextDocumentParams{
		TextDocument:   protocol.VersionedTextDocumentIdentifier{TextDocumentIdentifier: c.getIdentifier(name), Version: c.versions[name]},
		ContentChanges: []protocol.TextDocumentContentChangeEvent{&protocol.TextDocumentContentChangeWholeDocument{Text: text}},
	}))
}

// receiveDiagnostics returns the next diagnostics of the latest version of a buffer.
func (c *testClient) receiveDiagnostics(name string) []protocol.Diagnostic {
	c.t.Helper()
	timeout := time.After(2 * time.Minute)
	for {
		select {
		case params := <-c.diagnostics:
			if version, _ := params.Version.Get(); c.getFileName(params.URI) == name && version == c.versions[name] {
				return params.Diagnostics
			}
		case <-timeout:
			c.t.Fatalf("no diagnostics arrived for %s", name)
		}
	}
}

// waitForDiagnostic returns the first diagnostic of a buffer whose message contains text.
func (c *testClient) waitForDiagnostic(name, text string) protocol.Diagnostic {
	c.t.Helper()
	for {
		for _, diagnostic := range c.receiveDiagnostics(name) {
			message, _ := diagnostic.Message.(protocol.String)
			if strings.Contains(string(message), text) {
				return diagnostic
			}
			c.t.Logf("skipped the diagnostic %q", message)
		}
	}
}

var lineBreakPattern = regexp.MustCompile(`\r\n|\r|\n`)

// findPosition returns the position of the "|" in marked, whose other text must occur in the file.
func (c *testClient) findPosition(name, marked string) protocol.TextDocumentPositionParams {
	c.t.Helper()
	before, after, _ := strings.Cut(marked, "|")
	start := strings.Index(c.texts[name], before+after)
	if start < 0 {
		c.t.Fatalf("%s does not contain %q", name, marked)
	}
	lines := lineBreakPattern.Split(c.texts[name][:start+len(before)], -1)
	position := protocol.Position{Line: uint32(len(lines) - 1), Character: uint32(len(utf16.Encode([]rune(lines[len(lines)-1]))))}
	return protocol.TextDocumentPositionParams{TextDocument: c.getIdentifier(name), Position: position}
}

func findOffset(text string, position protocol.Position) int {
	start := 0
	if position.Line > 0 {
		start = lineBreakPattern.FindAllStringIndex(text, -1)[position.Line-1][1]
	}
	return start + len(string(utf16.Decode(utf16.Encode([]rune(text[start:]))[:position.Character])))
}

// formatLocation returns the file's name and the line of r, with brackets around r.
func (c *testClient) formatLocation(u uri.URI, r protocol.Range) string {
	name := c.getFileName(u)
	text := c.texts[name]
	start, end := findOffset(text, r.Start), findOffset(text, r.End)
	marked := text[:start] + "[" + text[start:end] + "]" + text[end:]
	return name + ": " + strings.TrimSpace(lineBreakPattern.Split(marked, -1)[r.Start.Line])
}

func applyTextEdits(text string, edits []protocol.TextEdit) string {
	for _, e := range slices.Backward(edits) {
		text = text[:findOffset(text, e.Range.Start)] + e.NewText + text[findOffset(text, e.Range.End):]
	}
	return text
}

func expectEqual[T comparable](t testing.TB, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("got:\n%v\nexpected:\n%v", actual, expected)
	}
}
