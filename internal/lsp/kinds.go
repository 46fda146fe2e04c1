package lsp

import (
	"slices"

	"go.lsp.dev/protocol"

	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// presentation holds the protocol's names for one kind of symbol.
type presentation struct {
	symbolKind     protocol.SymbolKind
	completionKind protocol.CompletionItemKind
	tokenType      string
}

func getPresentation(kind string) presentation {
	switch kind {
	case "agent", "procedure":
		return presentation{protocol.SymbolKindModule, protocol.CompletionItemKindModule, "namespace"}
	case "enum":
		return presentation{protocol.SymbolKindEnum, protocol.CompletionItemKindEnum, "enum"}
	case "member":
		return presentation{protocol.SymbolKindEnumMember, protocol.CompletionItemKindEnumMember, "enumMember"}
	case "field":
		return presentation{protocol.SymbolKindField, protocol.CompletionItemKindField, "property"}
	case "parameter", "hole":
		return presentation{protocol.SymbolKindProperty, protocol.CompletionItemKindProperty, "parameter"}
	case "param":
		return presentation{protocol.SymbolKindConstant, protocol.CompletionItemKindConstant, "variable"}
	case "action", "function":
		return presentation{protocol.SymbolKindFunction, protocol.CompletionItemKindFunction, "function"}
	case "goal":
		return presentation{protocol.SymbolKindClass, protocol.CompletionItemKindClass, "class"}
	case "option", "scenario", procedurelang.TaskStep, procedurelang.DecisionStep, procedurelang.WaitStep, procedurelang.LoopStep, procedurelang.MilestoneStep:
		return presentation{protocol.SymbolKindMethod, protocol.CompletionItemKindMethod, "method"}
	case "effect", "order":
		return presentation{protocol.SymbolKindEvent, protocol.CompletionItemKindEvent, "event"}
	case "invariant":
		return presentation{protocol.SymbolKindInterface, protocol.CompletionItemKindInterface, "interface"}
	case "keyword", "type":
		return presentation{protocol.SymbolKindKey, protocol.CompletionItemKindKeyword, "keyword"}
	}
	return presentation{protocol.SymbolKindVariable, protocol.CompletionItemKindVariable, "variable"}
}

var keywords = slices.Concat(syntax.ListKeywords(), procedurelang.ListKeywords(), []string{
	"bool", "int", "decimal", "list", "id", "text", "date", "event", "best", "norm", "demand", "since", "ms", "s", "admissible", "refusal",
	"procedure", "optional", "most", "rules", "external", "human", "model", "milliseconds", "seconds", "minutes", "hours", "days", "ticks",
})

// isKeyword reports whether word is a keyword of one of the languages, in some context.
func isKeyword(word string) bool { return slices.Contains(keywords, word) }
