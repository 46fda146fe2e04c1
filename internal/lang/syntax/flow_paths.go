package syntax

import "strings"

// parseMemberPath parses a path of any depth, such as status[0].pose.x. Path.Part holds all that follows the first dot.
func (p *Parser) parseMemberPath(example string) Path {
	path := Path{Name: p.ParseName(example)}
	last := &path.Name
	for {
		switch {
		case p.IsAt("[") && p.Peek(0).Start == last.End:
			p.Advance()
			index := p.ParseNumber("ranges[0]")
			if strings.ContainsAny(index.Text, "-.") || len(index.Text) > maxIndexDigits {
				p.Fail(index.Span, "as in: ranges[0]", "an index is an integer from 0, of at most %d digits", maxIndexDigits)
			}
			last.Text, last.End = last.Text+"["+index.Text+"]", p.Expect("ranges[0]", "]").End
		case p.Accept("."):
			if p.Peek(0).Kind != WordToken {
				p.FailExpected("the name of a member", "as in: pose.position.x, or ranges[0]")
			}
			member := p.Advance()
			if path.Part == nil {
				path.Part, last = &member, &member
			} else {
				last.Text, last.End = last.Text+"."+member.Text, member.End
			}
		default:
			return path
		}
	}
}

const maxIndexDigits = 9
