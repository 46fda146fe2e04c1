package wire

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/internal/jsonline"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/runtime"
)

var decisionColumns = []string{"tick", "goal", "option", "object", "action", "alongside", "admissible", "refusals", ordersKey, outcomeKey}

const activationColumn = "decision.activation"

// CSVWriter writes decisions as CSV: the decision, a column for each argument, one for each fact, then the activation and the variables.
type CSVWriter struct {
	out             *csv.Writer
	lastPolicy      *runtime.Policy
	columns         []string
	columnIndex     map[string]int   // of each argument and fact, by name
	groups          []*VariableGroup // of lastPolicy
	trailingColumns []string
	row             []string
}

// NewCSVWriter returns a writer to out that has only the decision columns.
func NewCSVWriter(out io.Writer) *CSVWriter {
	return &CSVWriter{out: csv.NewWriter(out), columns: slices.Clone(decisionColumns), columnIndex: map[string]int{}, trailingColumns: []string{activationColumn}}
}

// AddColumns adds the columns of policy. Call it before WriteRow.
func (w *CSVWriter) AddColumns(policy *runtime.Policy) {
	if !w.setPolicy(policy) {
		return
	}
	for _, column := range listVariableColumns(w.groups) {
		if !slices.Contains(w.trailingColumns, column) {
			w.trailingColumns = append(w.trailingColumns, column)
		}
	}
	for _, action := range policy.Program().Actions {
		for _, param := range action.Params {
			w.addColumn(action.Name + "." + param.Name)
		}
	}
	for _, fact := range policy.Program().Facts {
		// A fact keeps its own name, so that the table can be read back.
		if i := slices.Index(decisionColumns, strings.ToLower(fact.Name)); i >= 0 {
			w.columns[i] = "decision " + decisionColumns[i]
		}
		w.addColumn(fact.Name)
	}
}

// setPolicy reports whether policy is another than the last.
func (w *CSVWriter) setPolicy(policy *runtime.Policy) bool {
	if policy == w.lastPolicy {
		return false
	}
	w.lastPolicy = policy
	w.groups = ListVariableGroups(policy.Program())
	return true
}

// formatVariableColumn returns a name that no argument's column has, even if an action is named like the group.
func formatVariableColumn(group *VariableGroup, field *core.Field) string {
	return "decision." + group.Name + "." + field.Name
}

func listVariableColumns(groups []*VariableGroup) (columns []string) {
	for _, group := range groups {
		for _, field := range group.Fields {
			columns = append(columns, formatVariableColumn(group, field))
		}
	}
	return columns
}

func (w *CSVWriter) fillVariables(d runtime.Decision) {
	w.setPolicy(d.Policy())
	if w.groups == nil {
		return
	}
	evaluator := d.Evaluator()
	for _, group := range w.groups {
		for i, v := range group.ReadValues(evaluator) {
			w.row[w.columnIndex[formatVariableColumn(group, group.Fields[i])]] = group.Fields[i].Type.Format(v)
		}
	}
}

func (w *CSVWriter) addColumn(name string) {
	if _, ok := w.columnIndex[name]; !ok {
		w.columnIndex[name], w.columns = len(w.columns), append(w.columns, name)
	}
}

func (w *CSVWriter) writeHeaderOnce() error {
	if w.row != nil {
		return nil
	}
	for _, column := range w.trailingColumns {
		w.addColumn(column)
	}
	w.row = make([]string, len(w.columns))
	return w.out.Write(w.columns)
}

// WriteRow writes the row of d.
func (w *CSVWriter) WriteRow(d runtime.Decision) error {
	if err := w.writeHeaderOnce(); err != nil {
		return err
	}
	clear(w.row)
	main, object := d.Command(), ""
	w.fillArgs(main)
	w.fillVariables(d)
	w.row[w.columnIndex[activationColumn]] = strconv.FormatInt(main.Activation, 10)
	if main.List != nil {
		object = main.ObjectName()
	}
	var alongside, refusalTexts []string
	for command := range d.Alongside() {
		alongside = append(alongside, command.Goal+": "+command.Action)
		w.fillArgs(command)
	}
	for _, refusal := range d.Refusals() {
		refusalTexts = append(refusalTexts, delimiterReplacer.Replace(refusal.Error()))
	}
	copy(w.row, []string{
		strconv.FormatInt(d.Tick(), 10), main.Goal, main.Option, object, main.Action, strings.Join(alongside, "; "),
		strings.Join(d.Admissible(), " "), strings.Join(refusalTexts, "; "), formatListCell(d.Answers(), appendOrderInput), formatListCell(listOutcomes(d), appendOutcome),
	})
	isAbstention := slices.ContainsFunc(d.Events(), func(e runtime.Event) bool { return e.Kind == runtime.AbstainEvent })
	for _, fact := range d.Policy().Program().Facts {
		switch v := d.Report()[fact.Slot]; {
		case !core.Known(v) || isAbstention:
			w.row[w.columnIndex[fact.Name]] = "null"
		case fact.IsList():
			w.row[w.columnIndex[fact.Name]] = string(jsonline.AppendFact(nil, fact, d.Report()))
		default:
			w.row[w.columnIndex[fact.Name]] = fact.Type.Format(v)
		}
	}
	return w.out.Write(w.row)
}

func (w *CSVWriter) fillArgs(c actuators.Command) {
	for i, param := range c.Params {
		w.row[w.columnIndex[c.Action+"."+param.Name]] = param.Type.Format(c.Values[i])
	}
}

// delimiterReplacer prevents formula injection. A user's text never starts a cell: it follows a reason or is inside a JSON
// array. A spreadsheet that splits at semicolons or tabs ignores the quotes, so the text must not contain those.
var delimiterReplacer = strings.NewReplacer(";", ",", "\t", " ", "\r", " ", "\n", " ")

func formatListCell[T any](items []T, appendItem func([]byte, T) []byte) string {
	if len(items) == 0 {
		return ""
	}
	return strings.ReplaceAll(string(appendList(nil, items, appendItem)), ";", `\u003b`)
}

// Flush writes the buffered rows, and the header if there is no row.
func (w *CSVWriter) Flush() error {
	if err := w.writeHeaderOnce(); err != nil {
		return err
	}
	w.out.Flush()
	return w.out.Error()
}
