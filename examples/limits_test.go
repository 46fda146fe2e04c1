package examples

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bridle/bridle/runtime"
)

// constants holds the expression of each constant, by its directory's name and its own, as in "core.MaxGoals".
type constants map[string]ast.Expr

func readConstants(t *testing.T) constants {
	all := constants{}
	for path, source := range readShippedFiles(t, ".go") {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file := runtime.Must(parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution))
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Names) == len(spec.Values) {
				for i, name := range spec.Names {
					all.addConstant(filepath.Base(filepath.Dir(path))+"."+name.Name, spec.Values[i])
				}
			}
		}
	}
	return all
}

// addConstant registers value under name, and each field of a struct literal under name.field.
func (c constants) addConstant(name string, value ast.Expr) {
	c[name] = value
	if literal, ok := value.(*ast.CompositeLit); ok {
		for _, element := range literal.Elts {
			if field, ok := element.(*ast.KeyValueExpr); ok {
				c[fmt.Sprint(name, ".", field.Key)] = field.Value
			}
		}
	}
}

// unitFactors are the units of the table, and the standard library's constants that the code uses for them.
var unitFactors = map[string]float64{
	"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "ms": 1e6, "s": 1e9, "minutes": 60e9, "h": 3600e9,
	"time.Millisecond": 1e6, "time.Second": 1e9, "time.Minute": 60e9, "time.Hour": 3600e9,
	"math.MaxUint16": math.MaxUint16, "math.MaxInt16": math.MaxInt16, "math.MaxInt32": math.MaxInt32,
}

// evaluateName returns the value of a constant. It is NaN for a constant that does not exist, or that is not plain arithmetic.
func (c constants) evaluateName(name string) float64 {
	if scale, ok := unitFactors[name]; ok {
		return scale
	}
	directory, _, _ := strings.Cut(name, ".")
	return c.evaluateExpression(directory, c[name])
}

func (c constants) evaluateExpression(directory string, e ast.Expr) float64 {
	switch e := e.(type) {
	case *ast.BasicLit:
		if n, err := strconv.ParseFloat(e.Value, 64); err == nil {
			return n
		}
	case *ast.Ident:
		return c.evaluateName(directory + "." + e.Name)
	case *ast.SelectorExpr:
		if from, ok := e.X.(*ast.Ident); ok {
			return c.evaluateName(from.Name + "." + e.Sel.Name)
		}
	case *ast.BinaryExpr:
		x, y := c.evaluateExpression(directory, e.X), c.evaluateExpression(directory, e.Y)
		results := map[token.Token]float64{token.SHL: x * math.Exp2(y), token.MUL: x * y, token.ADD: x + y, token.SUB: x - y}
		if n, ok := results[e.Op]; ok {
			return n
		}
	}
	return math.NaN()
}

var (
	limitRowPattern     = regexp.MustCompile("(?m)^\\| (.+) \\| (.+) \\| .+ \\| (`.+`) \\|$")
	constantNamePattern = regexp.MustCompile("`(.+?)`")
	quantityPattern     = regexp.MustCompile(`(\d(?:[\d,.]*\d)?)(?: ([KMG]iB|ms|s|minutes|h)\b)?`)
)

func TestTheTableOfLimitsAgreesWithTheCode(t *testing.T) {
	all := readConstants(t)
	rows := limitRowPattern.FindAllStringSubmatch(readShippedFiles(t, ".md")[filepath.Join("..", "docs", "limits.md")], -1)
	if len(rows) == 0 {
		t.Fatal("the table has no rows")
	}
	for _, row := range rows {
		var documented []float64
		for _, m := range quantityPattern.FindAllStringSubmatch(row[2], -1) {
			documented = append(documented, runtime.Must(strconv.ParseFloat(strings.ReplaceAll(m[1], ",", ""), 64))*unitFactors[m[2]])
		}
		for _, name := range constantNamePattern.FindAllStringSubmatch(row[3], -1) {
			if value := all.evaluateName(name[1]); !slices.Contains(documented, value) {
				t.Errorf("%s: the table says %q, but %s is %.0f", row[1], row[2], name[1], value)
			}
		}
	}
}
