package policylang

import (
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// Format returns a policy in canonical layout. It keeps every comment and every line
// break, and sets the spacing, the indentation and the blank lines. Its error is of type Problems.
func Format(source core.Source) (string, error) {
	r := &syntax.Reporter{Source: &source}
	parsePolicy(r, nil)
	if r.Err() != nil {
		return "", r.Err()
	}
	return syntax.FormatTokens(r)
}
