package querylang

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/check"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
	"github.com/bridle/bridle/internal/spell"
)

// queryChecker resolves the names of a pipeline to columns.
type queryChecker struct {
	*check.Checker
	query          *Query
	schemas        []TableSchema
	visibleColumns []visibleColumn
	joinCount      int
	failedCheck    string // empty unless a column was not found
	mismatchedCell *Cell
	cells          map[cellKey]*Cell
	factors        map[int]int // the factor count of each derived column, keyed by slot
}

// visibleColumn is a table column, or a column derived by a reducer.
type visibleColumn struct {
	Column
	table, index  int
	qualifiedName string
	derivedField  *core.Field
}

// Check resolves the columns and types of a pipeline. The schemas are those of the input table, then of each of Tables.
func (p *Pipeline) Check(schemas []TableSchema) (*Query, *Error) {
	query := &Query{Source: p.Source, Store: p.store.Fork()}
	r := &syntax.Reporter{Source: &query.Source, Dialect: syntax.QueryDialect}
	q := &queryChecker{Checker: check.NewFlowChecker(r, &syntax.Declarations{}, query.Store, 0), query: query, schemas: schemas, cells: map[cellKey]*Cell{}, factors: map[int]int{}}
	q.Columns, q.visibleColumns = q, q.listColumns(0)
	for i := 0; i < len(p.stages) && len(r.Problems) == 0; i++ {
		decl, keys := p.stages[i], []itemSyntax(nil)
		if decl.verb.Is("group") {
			keys = decl.items
			if i+1 == len(p.stages) || !p.stages[i+1].verb.Is("reduce") {
				q.Report(decl.Span, "as in: group(region) | sum(amount)", "a group needs a reducer after it")
				break
			}
			i++
			decl.verb, decl.items, decl.End = p.stages[i].verb, p.stages[i].items, p.stages[i].End
		}
		query.Stages = append(query.Stages, q.checkStage(decl, keys))
	}
	if r.Err() != nil {
		return nil, &Error{cmp.Or(q.failedCheck, CheckTypes), r.Problems, q.mismatchedCell}
	}
	q.declareOutput()
	return query, nil
}

func (q *queryChecker) listColumns(table int) (columns []visibleColumn) {
	name := q.schemas[table].Name
	for i, column := range q.schemas[table].Columns {
		if column.Name != "" {
			columns = append(columns, visibleColumn{column, table, i, strings.TrimSuffix(path.Base(name), path.Ext(name)) + "." + column.Name, nil})
		}
	}
	return columns
}

// headerPathReplacer converts the headers of PlotJuggler and rostopic, such as /odom/pose/x and %time, to paths.
var headerPathReplacer = strings.NewReplacer("/", ".", "%time", "time")

// findColumns returns the columns of one table that best match name.
func (q *queryChecker) findColumns(name string) (found []visibleColumn) {
	if name == "" {
		return nil
	}
	normalized := NormalizeColumnName(name)
	for _, matches := range []func(visibleColumn) bool{
		func(c visibleColumn) bool { return c.Name == name },
		func(c visibleColumn) bool {
			return NormalizeColumnName(c.Name) == normalized || NormalizeColumnName(c.qualifiedName) == normalized
		},
		func(c visibleColumn) bool { return c.Name == "facts."+name },
		func(c visibleColumn) bool {
			return name != "count" && strings.HasSuffix(NormalizeColumnName(c.Name), "."+normalized)
		},
		func(c visibleColumn) bool {
			return name != "count" && strings.HasSuffix("."+NormalizeColumnName(headerPathReplacer.Replace(c.Name)), "."+normalized)
		},
	} {
		for _, c := range q.visibleColumns {
			if matches(c) && (found == nil || found[0].table == c.table) {
				found = append(found, c)
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

// GetMajorityKind implements check.ColumnResolver.
func (q *queryChecker) GetMajorityKind(name string) core.Kind {
	if found := q.findColumns(name); found != nil {
		return found[0].MajorityKind
	}
	return core.Invalid
}

// IsTableColumn implements check.ColumnResolver.
func (q *queryChecker) IsTableColumn(name string) bool {
	found := q.findColumns(name)
	return found != nil && found[0].derivedField == nil
}

// ResolveColumn implements check.ColumnResolver.
func (q *queryChecker) ResolveColumn(name string, span core.Span, expected core.Kind) *core.Expr {
	found := q.findColumns(name)
	if len(found) != 1 {
		q.failedCheck = CheckColumns
		var names []string
		for _, c := range q.visibleColumns {
			names = append(names, c.Name)
		}
		if found == nil {
			q.Report(span, getColumnHint(name, names, expected), "there is no column %s", name)
		} else {
			q.Report(span, `rename one, or name it in full with column("…")`, "%s could be the column %q or %q", name, found[0].Name, found[1].Name)
		}
		return check.NewInvalid()
	}
	c := found[0]
	if c.derivedField != nil {
		return core.NewScopedSlot(c.derivedField.Type, c.derivedField.Slot, core.ChoiceScope)
	}
	if c.isTime() && !c.IsTimeOfDay && expected == check.OrderedKind {
		return newCellSlot(q.getTimeCell(c, core.Text))
	}
	isInferredNumber := expected == core.Invalid && c.Kind == core.Number
	switch expected {
	case core.Invalid:
		expected = cmp.Or(c.Kind, core.Text)
	case check.OrderedKind:
		expected = cmp.Or(c.MajorityKind, core.Number)
	default:
	}
	cell := q.getCell(c, expected, false)
	cell.IsInferredNumber = cell.IsInferredNumber || isInferredNumber
	if c.Kind != core.Invalid && expected != check.TimestampDateKind && !c.Has[expected] && q.mismatchedCell == nil {
		q.mismatchedCell = cell
		q.Report(span, "use the column as what it holds", "the column %s holds %s, but %s is needed", c.Name, check.GetTypeOfKind(c.Kind).Name(), cell.Type.Name())
	}
	return newCellSlot(cell)
}

var identifierPattern = regexp.MustCompile(`^\pL[\pL\d_ .]*$`)

func getColumnHint(name string, columns []string, expected core.Kind) string {
	suggestion, found := spell.Likely(name, columns)
	switch {
	case slices.Contains([]string{"null", "none", "nil"}, strings.ToLower(name)):
		return check.MissingHint
	case found && !identifierPattern.MatchString(suggestion):
		return `did you mean column("` + suggestion + `")?`
	case found && strings.Contains(suggestion, " "):
		return "did you mean " + strings.ReplaceAll(suggestion, " ", "_") + "?"
	case !found && expected == core.Text:
		return `put a text in quotes, as "` + name + `", or ` + spell.Hint(name, columns)
	}
	return spell.Hint(name, columns)
}

type cellKey struct {
	table, column                  int
	kind                           core.Kind
	displayOnly, isTime, isLenient bool
}

func (q *queryChecker) getCell(c visibleColumn, kind core.Kind, displayOnly bool) *Cell {
	key := cellKey{table: c.table, column: c.index, kind: kind, displayOnly: displayOnly}
	return q.internCell(key, c, Cell{DisplayOnly: displayOnly, HasTimeOfDay: kind == check.TimestampDateKind})
}

// internCell returns the cell for key. If there is none, it adds cell, with the position of c and a new slot.
func (q *queryChecker) internCell(key cellKey, c visibleColumn, cell Cell) *Cell {
	if q.cells[key] == nil {
		kind := key.kind
		if kind == check.TimestampDateKind {
			kind = core.Date
		}
		cell.Table, cell.Column, cell.Field = c.table, c.index, q.newField(c.Name, check.GetTypeOfKind(kind))
		q.cells[key], q.query.Cells = &cell, append(q.query.Cells, &cell)
	}
	return q.cells[key]
}

func (q *queryChecker) newField(name string, t core.Type) core.Field {
	q.query.Slots++
	return core.Field{Name: name, Type: t, Slot: q.query.Slots - 1}
}

func (q *queryChecker) checkStage(decl stageSyntax, keys []itemSyntax) *Stage {
	stage := &Stage{Verb: decl.verb.Text, Text: q.Text[decl.Start:decl.End]}
	if q.query.Single {
		q.Report(decl.Span, "remove it, or put a group before the reducer", "this step needs rows, and the one before it gives a single value")
	}
	switch stage.Verb {
	case "filter":
		stage.Value = q.CheckKind(decl.value, &check.Scope{}, core.Bool)
	case "join":
		q.checkJoin(stage, decl.value)
	case "top":
		stage.Keep, stage.Least = int(q.ParseInteger(decl.count, 1, MaxRows)), decl.ascending
		if last := q.visibleColumns[max(len(q.visibleColumns)-1, 0):]; decl.value != nil {
			stage.Value = q.CheckExpr(decl.value, &check.Scope{}, core.Type{Kind: check.OrderedKind})
		} else if len(last) > 0 && last[0].derivedField != nil {
			stage.Value = q.ResolveColumn(last[0].Name, decl.Span, check.OrderedKind)
		} else {
			q.Report(decl.Span, "as in: "+Usage["top"], "top needs something to rank by")
		}
	default:
		q.checkReduce(stage, keys, decl.items)
	}
	if len(q.Problems) == 0 && q.countMaxFactors(stage) > MaxFactors {
		q.Report(decl.Span, "use fewer products, quotients or texts of texts", "with the steps before it, this step makes one value out of more than %d, which could be too long to compute", MaxFactors)
	}
	return stage
}

func (q *queryChecker) checkJoin(stage *Stage, on *syntax.Node) {
	q.joinCount++
	stage.Table = q.joinCount
	left, right := on, on
	if on.Kind == syntax.OperatorNode && on.Text == "==" {
		left, right = on.Args[0], on.Args[1]
	}
	leftColumns, rightColumns := q.visibleColumns, q.listColumns(stage.Table)
	checkKey := func(columns []visibleColumn, n *syntax.Node, expected core.Type) *core.Expr {
		q.visibleColumns = columns
		return q.CheckExpr(n, &check.Scope{}, expected)
	}
	if q.findColumns(check.GetColumnName(left)) == nil && q.findColumns(check.GetColumnName(right)) != nil {
		left, right = right, left
	}
	// Keys of different inferred kinds are compared as text.
	expected := core.Type{}
	if found := q.findColumns(check.GetColumnName(left)); found != nil {
		q.visibleColumns = rightColumns
		if other := q.findColumns(check.GetColumnName(right)); other != nil && other[0].Kind != found[0].Kind && found[0].derivedField == nil {
			expected = core.TextType
		}
	}
	stage.Value = checkKey(leftColumns, left, expected)
	stage.Other = checkKey(rightColumns, right, stage.Value.Type)
	q.BuildEqual(stage.Value, stage.Other, on.Span)
	q.visibleColumns = slices.Concat(leftColumns, rightColumns)
}

func (q *queryChecker) checkReduce(stage *Stage, keys, reducers []itemSyntax) {
	var derived []visibleColumn
	for i, item := range slices.Concat(keys, reducers) {
		r := q.checkReducer(item)
		isDeclared := func(c visibleColumn) bool { return c.Name == r.Name }
		if item.label != nil {
			r.Name = item.label.Text
		} else if slices.ContainsFunc(derived, isDeclared) {
			r.Name = q.Text[item.Start:item.End]
		}
		q.CheckUnique(syntax.Token{Text: r.Name, Span: item.Span}, slices.ContainsFunc(derived, isDeclared))
		column := Column{Name: r.Name, Kind: r.Type.Kind, MajorityKind: r.Type.Kind}
		if r.Type.Kind == core.Text {
			column.TimeType = q.inferTimeType(item.value)
		}
		derived = append(derived, visibleColumn{Column: column, derivedField: &r.Field})
		if i < len(keys) {
			stage.Keys = append(stage.Keys, r)
		} else {
			stage.Reducers = append(stage.Reducers, r)
		}
	}
	q.visibleColumns, q.query.Single = derived, len(derived) == 1
}

func (q *queryChecker) checkReducer(item itemSyntax) *Reducer {
	r, name, t := &Reducer{Verb: item.verb.Text}, item.verb.Text, core.ExactType
	switch r.Verb {
	case "sum", "mean":
		r.Of = q.CheckKind(item.value, &check.Scope{}, core.Number)
	case "median", "percentile":
		percent, ok := fixed.ParseDecimal(cmp.Or(item.percent.Text, "50"))
		if !ok || percent.Cmp(fixed.Decimal{}) < 0 || percent.Cmp(fixed.NewDecimal(100, 0)) > 0 {
			q.Report(item.percent.Span, "as in: percentile(amount, 95)", "the percentage %s is outside 0..100", item.percent.Text)
		}
		r.Verb, r.Percent, r.Of = "percentile", percent, q.CheckKind(item.value, &check.Scope{}, core.Number)
	case "min", "max":
		r.Of = q.CheckExpr(item.value, &check.Scope{}, core.Type{Kind: check.OrderedKind})
		t = r.Of.Type
	case "":
		var keyType core.Type
		if q.inferTimeType(item.value).isTime() {
			keyType.Kind = check.OrderedKind // groups are sorted by their keys
		}
		r.Of = q.CheckExpr(item.value, &check.Scope{}, keyType)
		name, t = cmp.Or(check.GetColumnName(item.value), q.Text[item.Start:item.End]), r.Of.Type
	default:
		if item.value != nil {
			r.Of = q.CheckExpr(item.value, &check.Scope{}, core.Type{})
		}
		if r.Verb == "count" && r.Of != nil && r.Of.Type.Kind == core.Bool && check.GetColumnName(item.value) == "" {
			q.Report(item.Span, "write filter(…) | count, or sum(tally(…))", "count counts the values that are known, false ones too")
		}
	}
	r.Field = q.newField(name, check.GetTypeOfKind(t.Kind))
	return r
}

func (q *queryChecker) declareOutput() {
	isDeclared := map[string]bool{}
	for _, c := range q.visibleColumns {
		field := c.derivedField
		if field == nil {
			field = &q.getCell(c, cmp.Or(c.Kind, core.Text), true).Field
		}
		for n := 1; isDeclared[field.Name]; n++ {
			field.Name = c.qualifiedName
			if n > 1 {
				field.Name += " " + strconv.Itoa(n)
			}
		}
		q.query.Output, isDeclared[field.Name] = append(q.query.Output, field), true
	}
}
