package syntax

import (
	"github.com/bridle/bridle/internal/lang/core"
)

// Declarations holds the declarations that policies and procedures share.
type Declarations struct {
	Enums []EnumDecl
	Lets  []LetDecl

	// UnparsedNames holds the names in declarations with syntax errors. Uses of them are not reported as undeclared.
	UnparsedNames map[string]bool
}

// EnumDecl is "enum name { members }".
type EnumDecl struct {
	Name    Token
	Members []MemberDecl
}

// MemberDecl is "[else] name [= value]". The value is a text or a number.
type MemberDecl struct {
	Token
	Value  *Token
	IsElse bool
}

// FieldDecl is "name: type", as in a fact, an object's field, a parameter or a hole.
type FieldDecl struct {
	Name           Token
	Kind           Token
	Low, High      *Token
	OrMore, OrLess bool
}

// FactDecl is the declaration of a fact or an artifact.
type FactDecl struct {
	FieldDecl
	Held, Witness bool
	Fresh         *Node
	Event         *Token

	Capacity  *Token // set for a list
	Key, Keep *Token
	KeepMax   bool
	Fields    []FieldDecl
	IsPlain   bool // Fields holds only the type of the list's plain values
}

// LetDecl is "let name = value".
type LetDecl struct {
	Name  Token
	Value *Node
}

// StateDecl is "state name: type = initial next value", or a param, which has no Next.
type StateDecl struct {
	FieldDecl
	Initial, Next *Node
}

// LoopClause is "variable in list".
type LoopClause struct{ Variable, List Token }

// Argument is a name with an optional value.
type Argument struct {
	Name  Token
	Value *Node
}

// Path is "name" or "name.part".
type Path struct {
	Name Token
	Part *Token
}

func (p Path) String() string {
	if p.Part == nil {
		return p.Name.Text
	}
	return p.Name.Text + "." + p.Part.Text
}

// NodeKind is the syntactic form of a Node.
type NodeKind uint8

// The node kinds of all dialects.
const (
	NumberNode   NodeKind = iota
	PathNode              // uses Path
	OperatorNode          // Text is the operator, and Args are its operands
	CallNode              // Text is the function name
	HistoryNode           // Text is doing, done or failed, applied to Path
	FoldNode              // Text is the function name, over Loop. Args are the value and the condition; either may be nil.
	ListNode              // Text is the function name, applied to Loop.List
	DurationNode          // Text is the number, and Path the unit
	BestNode              // Text is min or max, over Loop. Args are the rank and the condition, which may be nil.
)

// Node is an expression as written.
type Node struct {
	Kind NodeKind
	Text string
	Path Path
	Loop *LoopClause
	Args []*Node
	core.Span
}

// IsBareName reports whether n is an unqualified name.
func (n *Node) IsBareName() bool { return n.Kind == PathNode && n.Path.Part == nil }
