package timespec

import (
	"fmt"
	"strings"
	"testing/fstest"
)

// expressionFormats has the source form of each operator that has a fixed list of operands and no name.
var expressionFormats = map[string]string{
	"not":         "(not %s)",
	"if":          "(if %s then %s else %s)",
	"known":       "known(%s)",
	"default":     "default(%s, %s)",
	"clamp":       "clamp(%s, %s, %s)",
	"previous":    "previous(%s)",
	"changed":     "changed(%s)",
	"since":       "since(%s)",
	"duration":    "duration(%s)",
	"times":       "times(%s)",
	"times since": "times(%s since %s)",
	"last":        "last(%s when %s)",
	"any":         "any(e in items when %s)",
	"sum":         "sum(%s for e in items when %s)",
	"best min":    "best e in items by min %s when %s",
	"best max":    "best e in items by max %s when %s",
}

func (e *expression) String() string {
	switch e.operator {
	case "literal", "input", "let":
		return e.name
	case "doing", "done", "failed":
		return "(" + e.operator + " " + e.name + ")"
	case "p", "e", "target":
		return e.operator + "." + e.name
	}
	var operands []any
	for _, operand := range e.operands {
		operands = append(operands, operand)
	}
	format, hasFormat := expressionFormats[e.operator]
	if !hasFormat {
		format = "(%s " + e.operator + " %s)"
	}
	return fmt.Sprintf(format, operands...)
}

// formatClause returns keyword and operand after a space, or nothing if operand is nil.
func formatClause(keyword string, operand *expression) string {
	if operand == nil {
		return ""
	}
	return " " + keyword + " " + operand.String()
}

// formatNames returns keyword and names after a space, or nothing if names is empty.
func formatNames(keyword string, names ...string) string {
	list := strings.Join(names, ", ")
	if list == "" {
		return ""
	}
	return " " + keyword + " " + list
}

func formatOption(o *option) string {
	text := o.label + ": " + o.action.name
	var arguments []string
	for index, argument := range o.arguments {
		arguments = append(arguments, o.action.parameters[index]+": "+argument.String())
	}
	if len(arguments) > 0 {
		text += "(" + strings.Join(arguments, ", ") + ")"
	}
	text += formatClause("when", o.guard) + formatClause("until", o.until) + formatClause("for", o.runTicks)
	text += formatClause("timeout", o.timeout) + formatClause("retry", o.retries) + formatClause("score", o.score)
	if o.weight > 1 {
		text += fmt.Sprint(" weight ", o.weight)
	}
	return text
}

func formatBlocks(blocks []block, indent string) (text string) {
	for _, b := range blocks {
		if b.option != nil {
			text += indent + formatOption(b.option) + "\n"
		} else {
			text += fmt.Sprintf("%srepeat %d {\n%s%s}\n", indent, b.repeatCount, formatBlocks(b.children, indent+"  "), indent)
		}
	}
	return text
}

func formatGoal(g *goal) string {
	text := "goal "
	if g.isVital {
		text = "vital goal "
	} else if g.isAlongside {
		text = "alongside "
	}
	text += g.name + g.placement + formatNames("with", g.with...)
	if g.onDemand {
		text += " on demand"
	}
	if g.hasObjects {
		text += " for p in items" + formatClause("by "+g.direction, g.rank)
	}
	text += formatClause("when", g.guard) + formatClause("commit", g.commit) + " " + g.ordering + " {\n"
	if g.restart != nil {
		text += " " + formatClause("restart when", g.restart) + "\n"
	}
	return text + formatBlocks(g.body, "  ") + "}\n"
}

func formatOrder(o *order) string {
	text := `order "` + o.phrase
	if o.hasHole {
		text += " {n: int 0..9}"
	}
	text += `"` + formatNames("group", o.group) + formatNames("forbids", o.forbidden...) + formatClause("when", o.forbidCondition)
	if o.capTarget != "" {
		text += " caps " + o.capTarget + " at n" + formatClause("when", o.capCondition)
	}
	text += formatNames("demands", o.demanded)
	if o.demandsObject {
		text += " for n"
	}
	return text + formatNames("except", o.exceptions...) + formatClause("until", o.until) + "\n"
}

func formatVariableType(v *variable) string {
	if v.isBoolean {
		return "bool"
	}
	return fmt.Sprintf("int %d..%d", v.minimum, v.maximum)
}

// formatPolicy returns the source files of p, and the name of the one to load.
func formatPolicy(p *policy) (files fstest.MapFS, name string) {
	parent := fmt.Sprintf("agent parent\ntick %d ms\n%s", p.tickMilliseconds, commonDeclarations)
	child := "agent child extends \"parent.bridle\"\n"
	declare := func(keyword, name, typeSuffix string, definition *expression) {
		if inherited := p.parentValues[name]; inherited != nil {
			child += fmt.Sprintf("override %s %s = %s\n", keyword, name, definition)
			definition = inherited
		}
		parent += fmt.Sprintf("%s %s%s = %s\n", keyword, name, typeSuffix, definition)
	}
	for _, v := range p.params {
		declare("param", v.name, ": "+formatVariableType(v), v.initial)
	}
	declare("let", "target", "", p.target)
	for _, v := range p.lets {
		declare("let", v.name, "", v.definition)
	}
	// States are declared in reverse, so that the runtime has to sort them by their dependencies.
	for index := range p.states {
		v := p.states[len(p.states)-1-index]
		parent += fmt.Sprintf("state %s: %s = %s next %s\n", v.name, formatVariableType(v), v.initial, v.definition)
	}
	for _, g := range p.goals {
		switch {
		case g.overridden != nil:
			parent += formatGoal(g.overridden)
			child += "override " + formatGoal(g)
		case g.isInChild:
			child += formatGoal(g)
		default:
			parent += formatGoal(g)
		}
	}
	for _, o := range p.orders {
		parent += formatOrder(o)
	}
	files = fstest.MapFS{"parent.bridle": {Data: []byte(parent)}}
	if !p.hasChild {
		return files, "parent.bridle"
	}
	files["child.bridle"] = &fstest.MapFile{Data: []byte(child)}
	return files, "child.bridle"
}
