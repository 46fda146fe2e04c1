package procedurelang

import (
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// procedureKey is the key of a procedure in a symbol table.
type procedureKey string

// ResolveSymbols records the declarations and the uses of a procedure and its callees in symbols, whatever their errors.
func ResolveSymbols(source core.Source, find Finder, symbols *syntax.SymbolTable) {
	graph := newCallGraph(find)
	graph.symbols = symbols
	_, _ = graph.checkSource(source) // the problems after error recovery are not those of Check
}

func (c *procedureChecker) recordDeclarations(decl *procedureSyntax) {
	c.RecordDeclaration(procedureKey(decl.name.Text), "procedure", decl.name, core.Type{}, nil)
	c.RecordSharedDeclarations()
	for _, artifact := range c.procedure.Artifacts {
		c.RecordFact(artifact.Fact, artifact.Role)
	}
	c.recordSteps(c.procedure.Body, nil)
}

func (c *procedureChecker) recordSteps(block []*Statement, owner *syntax.Symbol) {
	for _, step := range block {
		if step.Kind == FailStep || step.Kind == FinishStep {
			continue
		}
		symbol := c.RecordDeclaration(step, step.Kind, syntax.Token{Text: step.Name, Span: step.Span}, core.Type{}, owner)
		for _, inner := range step.Blocks() {
			c.recordSteps(inner, symbol)
		}
	}
}
