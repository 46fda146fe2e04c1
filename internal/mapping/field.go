package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/spell"
)

// The names in Fields that are not facts.
const (
	OutcomeKey = "outcome"
	OrdersKey  = "orders"
)

// Field is the source of one value. In a mapping file it is a table of these keys, or the text that ParseField reads.
type Field struct {
	Path Path `toml:"path"`
	// Yaw is the path of a quaternion, whose rotation about the z axis is the value. It replaces Path.
	Yaw Path `toml:"yaw"`
	// Scale multiplies a number, and Offset is then added to it.
	Scale  *float64 `toml:"scale"`
	Offset float64  `toml:"offset"`
	// SkipsNaN drops the elements of a list that are NaN.
	SkipsNaN bool `toml:"skip_nan"`

	divisor float64 // zero unless the text form divides
}

const numberSyntax = `-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?`

// fieldPattern requires a space before / and -, which also occur in keys.
var fieldPattern = regexp.MustCompile(`(?s)^(?:yaw\(\s*(.*?)\s*\)|(.*?))(?:\s*\*\s*(` + numberSyntax + `)|\s+/\s*(` + numberSyntax + `))?(?:(\s*\+|\s+-)\s*(` + numberSyntax + `))?$`)

// ParseField parses PATH or yaw(PATH), followed by an optional "* SCALE" or "/ DIVISOR", and an optional "+ OFFSET" or "- OFFSET".
func ParseField(text string) (field Field, err error) {
	match := fieldPattern.FindStringSubmatch(strings.TrimSpace(text))
	yaw, path, scale, divisor, sign, offset := match[1], match[2], match[3], match[4], match[5], match[6]
	// The pattern admits only numbers, and validate refuses the infinity that a range error leaves.
	if scale != "" {
		field.Scale = new(float64)
		*field.Scale, _ = strconv.ParseFloat(scale, 64)
	}
	field.divisor, _ = strconv.ParseFloat(divisor, 64)
	field.Offset, _ = strconv.ParseFloat(offset, 64)
	if strings.HasSuffix(sign, "-") {
		field.Offset = -field.Offset
	}
	if divisor != "" && field.divisor == 0 {
		return field, fmt.Errorf("%.80q divides by zero", text)
	}
	if yaw != "" {
		field.Yaw, err = ParsePath(yaw)
	} else {
		field.Path, err = ParsePath(path)
	}
	return field, cmp.Or(err, field.validate())
}

// UnmarshalText is ParseField.
func (f *Field) UnmarshalText(text []byte) (err error) {
	*f, err = ParseField(string(text))
	return err
}

// GetPath returns the path that f reads.
func (f Field) GetPath() Path {
	if f.isYaw() {
		return f.Yaw
	}
	return f.Path
}

// WithPath returns f with path in place of the one that it reads.
func (f Field) WithPath(path Path) Field {
	if f.isYaw() {
		f.Yaw = path
	} else {
		f.Path = path
	}
	return f
}

func (f Field) isYaw() bool { return f.Yaw.text != "" }

// IsScaled reports whether f changes a number.
func (f Field) IsScaled() bool { return f.Scale != nil || f.divisor != 0 || f.Offset != 0 }

func (f Field) getScale() float64 { return *cmp.Or(f.Scale, new(1.0)) }

func (f Field) validate() error {
	switch {
	case f.isYaw() == (f.Path.text != ""):
		return errors.New(`it needs either path or yaw, as in { path = "battery.percentage", scale = 100 }`)
	case slices.ContainsFunc([]float64{f.getScale(), f.divisor, f.Offset}, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }):
		return errors.New("its scale and its offset must be finite numbers")
	case f.getScale() == 0:
		return errors.New("its scale cannot be zero")
	}
	return nil
}

// toDecimal returns the shortest decimal that identifies the finite value.
func toDecimal(value float64) fixed.Decimal {
	decimal, _ := fixed.ParseDecimal(strconv.FormatFloat(value, 'g', -1, 64)) // a float64 is within fixed.MaxDigits
	return decimal
}

// Fields maps names to their sources. A name is a fact, "outcome", or LIST.FIELD, whose path starts at each object of the list.
type Fields map[string]Field

// ListNames returns the sorted names of f, with each LIST.FIELD reduced to its list.
func (f Fields) ListNames() (names []string) {
	for name := range f {
		list, _, _ := strings.Cut(name, ".")
		names = append(names, list)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// getField returns the source of name, which by default is the member of that name.
func (f Fields) getField(name string) Field {
	if field, isMapped := f[name]; isMapped {
		return field
	}
	return Field{Path: newMemberPath(name)}
}

// getItemFields returns the fields of the objects of the list listName.
func (f Fields) getItemFields(listName string) Fields {
	items := Fields{}
	for name, field := range f {
		if itemName, isItem := strings.CutPrefix(name, listName+"."); isItem {
			items[itemName] = field
		}
	}
	return items
}

// Validate returns an error for each field that is invalid or does not fit a fact of program. With a nil program, any name is valid.
func (f Fields) Validate(program *core.Program) (err error) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if fieldErr := f[name].validate(); fieldErr != nil {
			err = errors.Join(err, fmt.Errorf("facts: %s: %w", name, fieldErr))
		} else if program == nil || name == OutcomeKey {
			continue
		} else if targetErr := validateTarget(program, name, f[name]); targetErr != nil {
			err = errors.Join(err, fmt.Errorf("facts: %w", targetErr))
		}
	}
	return err
}

func validateTarget(program *core.Program, name string, field Field) error {
	factName, itemName, isItem := strings.Cut(name, ".")
	fact := program.Fact(factName)
	if fact == nil {
		return fmt.Errorf("the policy has no fact %s; %s", factName, spell.Hint(factName, core.Names(program.Facts)))
	}
	target, isList := getValueField(fact), fact.IsList() && !isItem
	if isItem {
		target = core.Find(getObjectFields(fact), itemName)
	}
	switch {
	case isItem && getObjectFields(fact) == nil:
		return fmt.Errorf("%s is not a list of objects, so there is no %s", factName, name)
	case isItem && target == nil:
		return fmt.Errorf("the objects of %s have no field %s; %s", factName, itemName, spell.Hint(itemName, core.Names(fact.Fields)))
	case (field.isYaw() || field.IsScaled()) && (target == nil || target.Type.Kind != core.Number):
		return fmt.Errorf("%s is not a number, so it takes no scale, offset or yaw", name)
	case !isList && (field.SkipsNaN || slices.ContainsFunc(field.GetPath().steps, isSlice)):
		return fmt.Errorf("%s is not a list, so it takes no slice and no skip_nan: declare it as a list, or select one element", name)
	}
	return nil
}

func isSlice(s step) bool { return s.kind == sliceStep }

// getObjectFields returns the fields of the objects of fact, or nil unless it is a list of objects.
func getObjectFields(fact *core.Fact) []*core.Field {
	if fact == nil || fact.Element != nil {
		return nil
	}
	return fact.Fields
}

// getValueField returns the type of fact, or of its elements if it is a list of plain values. It is nil for a list of objects.
func getValueField(fact *core.Fact) *core.Field {
	switch {
	case fact == nil:
		return nil
	case fact.IsList():
		return fact.Element
	}
	return &fact.Field
}

// Reading is one [[readings]] table of a mapping file. If Facts is empty, its messages have the facts under their own names.
type Reading struct {
	Topic string
	Facts Fields
	// Ordering is nil unless the reading is a table of a mapping file, whose messages must be current.
	Ordering *Ordering
	// TriggersTick makes each message cause a tick.
	TriggersTick bool
}

// CheckCoverage returns an error for each fact of program that none of readings gives.
func CheckCoverage(program *core.Program, readings []Reading) (err error) {
	isGiven := map[string]bool{}
	for _, reading := range readings {
		if len(reading.Facts) == 0 {
			return nil
		}
		for _, name := range reading.Facts.ListNames() {
			isGiven[name] = true
		}
	}
	for _, fact := range program.Facts {
		if !isGiven[fact.Name] {
			err = errors.Join(err, fmt.Errorf("readings: no topic gives the fact %s", fact.Name))
		}
	}
	return err
}
