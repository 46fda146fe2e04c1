package facts

import (
	"slices"

	"github.com/bridle/bridle/internal/ids"
	"github.com/bridle/bridle/internal/lang/core"
)

// Translation copies readings from one policy's facts to those of the same names in another.
type Translation struct {
	pairs         []factPair
	object        []int64
	firstSuffixes map[*Field]int // of the ids of the first policy
}

type factPair struct {
	from, to *Fact
	columns  []int // for each field of to, its index in the fields of from, or -1
}

// NewTranslation maps the facts of from to those of to. missing names the facts and fields that from lacks.
func NewTranslation(from, to *core.Program) (t *Translation, missing []string) {
	t = &Translation{firstSuffixes: map[*Field]int{}}
	idColumns, _ := listIDColumns(from)
	for _, c := range idColumns {
		t.firstSuffixes[c.field] = c.firstSuffix
	}
	for _, fact := range to.Facts {
		pair := factPair{from: from.Fact(fact.Name), to: fact}
		if pair.from == nil || pair.from.IsList() != fact.IsList() {
			missing = append(missing, fact.Name)
			continue
		}
		for _, field := range fact.Fields {
			pair.columns = append(pair.columns, slices.Index(core.Names(pair.from.Fields), field.Name))
			if core.Find(pair.from.Fields, field.Name) == nil {
				missing = append(missing, fact.Name+"."+field.Name)
			}
		}
		t.pairs = append(t.pairs, pair)
	}
	return t, missing
}

// Copy sets target from readings, which are laid out as Segments yields them under the first policy.
func (t *Translation) Copy(target *Readings, readings []int64) {
	for _, p := range t.pairs {
		v := readings[p.from.Slot]
		switch {
		case !p.to.IsList():
			target.Replace(p.to, t.convertReading(target, readings, column{p.from, &p.from.Field}, 0, &p.to.Field))
		case !core.Known(v):
			target.Replace(p.to, v)
		default:
			list := target.List(p.to)
			for row := range p.from.Len(readings) {
				t.object = t.object[:0]
				for i, index := range p.columns {
					t.object = append(t.object, core.Unknown)
					if index >= 0 {
						t.object[i] = t.convertReading(target, readings, column{p.from, p.from.Fields[index]}, row, p.to.Fields[i])
					}
				}
				list.Add(t.object)
			}
			if p.from.IsTruncated(readings) {
				list.markTruncated()
			}
		}
	}
}

// convertReading returns the value for to of the reading at row of from.
func (t *Translation) convertReading(target *Readings, readings []int64, from column, row int, to *Field) int64 {
	switch v, kind := readings[from.getSlot(row)], from.field.Type.Kind; {
	case core.IsUnrounded(v) && to.Type.Kind == core.Number:
		return FromText(to, formatReading(from.field, v))
	case core.Known(v) && kind == core.ID:
		return target.FromID(to, ids.Join(v, readings[t.firstSuffixes[from.field]+row]))
	case core.Known(v) && kind == core.Number && to.Type.Kind == core.ID:
		return ParseID(target, to, formatReading(from.field, v))
	default:
		return convertValue(from.field.Type, v, to)
	}
}

func convertValue(from core.Type, v int64, to *Field) int64 {
	// An out-of-range reading is stored in the unknown value, and may be in the range of the target field.
	if !core.Known(v) && CauseOf(v) == OutOfRange && from.Kind == core.Number && max(detailOf(v), -detailOf(v)) < maxDetail {
		v = detailOf(v)
	}
	switch {
	case !core.Known(v):
		return v
	case from.Kind != to.Type.Kind:
		return Unknown(WrongType)
	case from.Kind == core.Member || from.Scale != to.Type.Scale:
		return FromText(to, from.Format(v))
	}
	return FromFixed(to, v)
}
