package lsp

import (
	"context"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"time"

	"go.lsp.dev/protocol"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// proofDelay is the time without an edit after which a document's proofs start.
const proofDelay = 300 * time.Millisecond

// buffer is an open document, with the state of its latest check.
type buffer struct {
	document    *document
	readPaths   map[string]bool
	cancelProof func()
}

func (s *server) replaceBuffer(ctx context.Context, d *document) {
	if s.buffers[d.uri] == nil {
		s.buffers[d.uri] = &buffer{cancelProof: func() {}}
	}
	b := s.buffers[d.uri]
	b.document = d
	s.checkBuffer(ctx, b)
	s.checkDependents(ctx, d.realPath, b)
}

// checkDependents checks each buffer, other than excluded, whose latest check read realPath.
func (s *server) checkDependents(ctx context.Context, realPath string, excluded *buffer) {
	for _, b := range s.buffers {
		if b != excluded && b.readPaths[realPath] {
			s.checkBuffer(ctx, b)
		}
	}
}

// checkBuffer publishes the errors of b, and schedules its proofs if it has none.
func (s *server) checkBuffer(ctx context.Context, b *buffer) {
	b.cancelProof()
	files := s.takeSnapshot()
	d := b.document
	result := runCheck(d, func() checkResult { return files.checkDocument(d) })
	b.readPaths = files.readPaths
	s.publishDiagnostics(ctx, b, files.convertProblems(d, result))
	if result.runProofs == nil {
		return
	}
	var isCancelled atomic.Bool
	timer := time.AfterFunc(proofDelay, func() {
		s.proofSlot <- struct{}{}
		defer func() { <-s.proofSlot }()
		if isCancelled.Load() {
			return
		}
		proofResult := runCheck(d, func() checkResult { return result.runProofs(&isCancelled) })
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if !isCancelled.Load() {
			s.publishDiagnostics(context.Background(), b, files.convertProblems(d, proofResult))
		}
	})
	b.cancelProof = func() {
		timer.Stop()
		isCancelled.Store(true)
	}
}

// runCheck returns the result of check, or its panic as an error of d.
func runCheck(d *document, check func() checkResult) (result checkResult) {
	if err := capturePanic(func() { result = check() }); err != nil {
		result.errors = core.Problems{{File: d.path, Message: err.Error(), Hint: "report this file to Bridle's maintainers"}}
	}
	return result
}

func (s *server) cancelAllProofs() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, b := range s.buffers {
		b.cancelProof()
	}
}

func (s *server) publishDiagnostics(ctx context.Context, b *buffer, diagnostics []protocol.Diagnostic) {
	// A failed write ends the connection, whose error Serve returns.
	_ = s.client.PublishDiagnostics(ctx, &protocol.PublishDiagnosticsParams{
		URI: b.document.uri, Version: protocol.NewOptional(b.document.version), Diagnostics: append([]protocol.Diagnostic{}, diagnostics...),
	})
}

func (s *snapshot) convertProblems(d *document, result checkResult) (diagnostics []protocol.Diagnostic) {
	for _, problem := range result.errors {
		diagnostics = append(diagnostics, s.convertProblem(d, problem, protocol.DiagnosticSeverityError))
	}
	for _, problem := range result.warnings {
		diagnostics = append(diagnostics, s.convertProblem(d, problem, protocol.DiagnosticSeverityWarning))
	}
	return diagnostics
}

// convertProblem returns the diagnostic of problem in d. A problem in another file is shown where d names that file, with a link.
func (s *snapshot) convertProblem(d *document, problem core.Problem, severity protocol.DiagnosticSeverity) protocol.Diagnostic {
	diagnostic := protocol.Diagnostic{Severity: severity, Source: protocol.NewOptional("bridle")}
	message := problem.Message + "\n" + problem.FormatDetails()
	if problem.File == d.path {
		diagnostic.Range = d.toRange(problem.Start, problem.End)
		diagnostic.Message = protocol.String(message)
		return diagnostic
	}
	span := findImportSpan(d, problem.File)
	diagnostic.Range = d.toRange(span.Start, span.End)
	diagnostic.Message = protocol.String(fmt.Sprintf("%s:%d: %s", filepath.Base(problem.File), problem.Line, message))
	if other, err := s.readDocument(problem.File); err == nil {
		diagnostic.RelatedInformation = []protocol.DiagnosticRelatedInformation{{Location: location{other, problem.Start, problem.End}.toProtocol(), Message: problem.Message}}
	}
	return diagnostic
}

// findImportSpan returns the span of the path after "extends", or of the call of the procedure in the file called path, or else an empty one.
func findImportSpan(d *document, path string) core.Span {
	tokens := syntax.ListTokens(d.text)
	for i := 1; i < len(tokens); i++ {
		if tokens[i-1].Is("extends") && tokens[i].Kind == syntax.StringToken || tokens[i-1].Is("calls") && tokens[i].Text+string(procedureLanguage) == filepath.Base(path) {
			return tokens[i].Span
		}
	}
	return core.Span{}
}
