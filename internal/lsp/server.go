// Package lsp is the language server for policies, procedures and scenarios. docs/editors.md describes it.
package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// server handles messages one at a time, in the order of their arrival. Only proofs run on other goroutines.
type server struct {
	protocol.UnimplementedServer
	client  protocol.Client
	version string
	roots   []string
	exited  chan error
	// proofSlot holds a value while a proof runs, which leaves the other cores to the editor.
	proofSlot chan struct{}

	// mutex is held during each message, and while a proof publishes its result.
	mutex                     sync.Mutex
	buffers                   map[uri.URI]*buffer
	isInitialized, isShutDown bool
}

// codec encodes the union types of the protocol.
type codec struct{}

func (codec) Marshal(value any) ([]byte, error)      { return protocol.Marshal(value) }
func (codec) Unmarshal(data []byte, value any) error { return protocol.Unmarshal(data, value) }

// Serve runs a language server until the client exits, in ends, or ctx is cancelled. version is reported to the client.
func Serve(ctx context.Context, version string, in io.Reader, out io.Writer) error {
	connection := jsonrpc2.NewConn(jsonrpc2.NewStream(struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(in), out}), jsonrpc2.WithCodec(codec{}))
	s := &server{
		client: protocol.ClientDispatcher(connection), version: version, exited: make(chan error, 1),
		proofSlot: make(chan struct{}, 1), buffers: map[uri.URI]*buffer{},
	}
	defer s.cancelAllProofs()
	// protocol.NewServer would handle messages concurrently, and so could apply edits out of order.
	connection.Go(ctx, s.handleMessage)
	select {
	case err := <-s.exited:
		return err
	case <-connection.Done():
		return connection.Err()
	case <-ctx.Done():
		return nil
	}
}

func (s *server) handleMessage(ctx context.Context, request *jsonrpc2.Request) (result any, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch method := request.Method(); {
	case method == protocol.MethodExit || method == protocol.MethodInitialize || s.isInitialized && !s.isShutDown:
		panicErr := capturePanic(func() { result, err = protocol.ServerHandler(s, jsonrpc2.MethodNotFoundHandler)(ctx, request) })
		err = cmp.Or(panicErr, err)
	case s.isShutDown:
		err = jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server is shut down")
	default:
		err = jsonrpc2.NewError(jsonrpc2.ServerNotInitialized, "the first request must be initialize")
	}
	if !request.IsCall() {
		return nil, nil // a notification has no response, and an error would close the connection
	}
	return result, err
}

// capturePanic runs work, and returns its panic as an error, so that one document cannot end the editor's session.
func capturePanic(work func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = jsonrpc2.Errorf(jsonrpc2.InternalError, "internal error of bridle lsp: %v\n%s", cause, debug.Stack())
		}
	}()
	work()
	return nil
}

func newRequestError(format string, args ...any) error {
	return jsonrpc2.NewError(jsonrpc2.Code(protocol.LSPErrorCodesRequestFailed), fmt.Sprintf(format, args...))
}

func (s *server) Initialize(_ context.Context, params *protocol.InitializeParams) (*protocol.InitializeResult, error) {
	s.isInitialized = true
	workspaces, _ := params.WorkspaceFolders.Get()
	if root := params.RootURI; root != nil && len(workspaces) == 0 { //nolint:staticcheck // clients without workspaces send only rootUri
		workspaces = append(workspaces, protocol.WorkspaceFolder{URI: *root})
	}
	for _, workspace := range workspaces {
		if workspace.URI.IsFile() {
			s.roots = append(s.roots, strings.Clone(workspace.URI.FsPath()))
		}
	}
	const isSupported = protocol.Boolean(true)
	return &protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "bridle", Version: protocol.NewOptional(s.version)},
		Capabilities: protocol.ServerCapabilities{
			PositionEncoding:           protocol.PositionEncodingKindUTF16,
			TextDocumentSync:           &protocol.TextDocumentSyncOptions{OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindFull), Save: isSupported},
			CompletionProvider:         &protocol.CompletionOptions{TriggerCharacters: []string{".", "("}},
			HoverProvider:              isSupported,
			DefinitionProvider:         isSupported,
			ReferencesProvider:         isSupported,
			DocumentHighlightProvider:  isSupported,
			RenameProvider:             &protocol.RenameOptions{PrepareProvider: new(true)},
			DocumentSymbolProvider:     isSupported,
			WorkspaceSymbolProvider:    isSupported,
			DocumentFormattingProvider: isSupported,
			CodeActionProvider:         isSupported,
			SemanticTokensProvider:     &protocol.SemanticTokensOptions{Legend: protocol.SemanticTokensLegend{TokenTypes: tokenTypes, TokenModifiers: []string{}}, Full: isSupported},
		},
	}, nil
}

func (s *server) Shutdown(context.Context) error {
	s.isShutDown = true
	return nil
}

func (s *server) Exit(context.Context) error {
	var err error
	if !s.isShutDown {
		err = errors.New("the editor sent exit before shutdown")
	}
	select {
	case s.exited <- err:
	default:
	}
	return nil
}

func (s *server) DidOpen(ctx context.Context, params *protocol.DidOpenTextDocumentParams) error {
	item := params.TextDocument
	d := document{uri: uri.URI(strings.Clone(string(item.URI))), version: item.Version}
	d.path = string(d.uri)
	if d.uri.IsFile() {
		d.path = d.uri.FsPath()
	}
	d.realPath = resolveRealPath(d.path)
	d.language = cmp.Or(getLanguage(d.path), languagesByID[item.LanguageID], policyLanguage)
	s.replaceBuffer(ctx, d.withBuffer(strings.Clone(item.Text)))
	return nil
}

func (s *server) DidChange(ctx context.Context, params *protocol.DidChangeTextDocumentParams) error {
	b := s.buffers[params.TextDocument.URI]
	if b == nil {
		return nil
	}
	d := b.document.withText(b.document.text)
	for _, change := range params.ContentChanges {
		switch change := change.(type) {
		case *protocol.TextDocumentContentChangeWholeDocument:
			d = d.withBuffer(strings.Clone(change.Text))
		case *protocol.TextDocumentContentChangePartial:
			start := d.toOffset(change.Range.Start)
			d = d.applyEdits(edit{start, max(start, d.toOffset(change.Range.End)), change.Text})
		}
	}
	d.version = params.TextDocument.Version
	s.replaceBuffer(ctx, d)
	return nil
}

func (s *server) DidSave(ctx context.Context, params *protocol.DidSaveTextDocumentParams) error {
	if b := s.buffers[params.TextDocument.URI]; b != nil { // a file that it reads may have changed on disk
		s.checkBuffer(ctx, b)
	}
	return nil
}

func (s *server) DidClose(ctx context.Context, params *protocol.DidCloseTextDocumentParams) error {
	b := s.buffers[params.TextDocument.URI]
	if b == nil {
		return nil
	}
	b.cancelProof()
	delete(s.buffers, b.document.uri)
	s.publishDiagnostics(ctx, b, nil)
	s.checkDependents(ctx, b.document.realPath, nil)
	return nil
}

func (s *server) DidChangeWatchedFiles(ctx context.Context, params *protocol.DidChangeWatchedFilesParams) error {
	for _, change := range params.Changes {
		if s.buffers[change.URI] == nil {
			s.checkDependents(ctx, resolveRealPath(change.URI.FsPath()), nil)
		}
	}
	return nil
}

func (s *server) takeSnapshot() *snapshot {
	var documents []*document
	for _, b := range s.buffers {
		documents = append(documents, b.document)
	}
	return new(snapshot).withDocuments(documents...)
}

// readRequestDocument returns a new snapshot, and the document in it that a request names.
func (s *server) readRequestDocument(identifier protocol.TextDocumentIdentifier) (*snapshot, *document, error) {
	files := s.takeSnapshot()
	if b := s.buffers[identifier.URI]; b != nil {
		return files.withDocuments(b.document), b.document, nil
	}
	if !identifier.URI.IsFile() || getLanguage(identifier.URI.FsPath()) == "" {
		return nil, nil, newRequestError("%s is not open", identifier.URI)
	}
	d, err := files.readDocument(identifier.URI.FsPath())
	return files, d, err
}
