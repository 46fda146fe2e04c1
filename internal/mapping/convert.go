package mapping

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/buger/jsonparser"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/jsonline"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/wire"
)

// fullScale is the scale that is assumed for a cell that is not read directly as a fact.
const fullScale = fixed.MaxScale

// appendScalar appends the value at index, converted to the plan's type. A value that cannot be converted is copied.
func (m *Mapper) appendScalar(plan *valuePlan, index int) {
	kind := m.document.GetKind(index)
	isNumeric := plan.field.IsScaled() || plan.target != nil && plan.target.Type.Kind == core.Number
	switch {
	case kind != jsonparser.String && kind != jsonparser.Number, !m.isText && !plan.field.IsScaled():
	case m.isText && plan.target != nil && m.appendTypedText(plan.target, string(m.document.GetContent(index))):
		return
	case isNumeric:
		scale := fullScale
		if plan.target != nil && !plan.field.IsScaled() {
			scale = plan.target.Type.Scale
		}
		m.appendNumber(plan.field, m.readNumber(plan.name, index, scale))
		return
	}
	m.buffer = append(m.buffer, m.document.GetJSON(index)...)
}

// appendTypedText appends text as a boolean or as null, if that is what it means for target, and reports whether it did.
func (m *Mapper) appendTypedText(target *core.Field, text string) bool {
	reading := core.Unknown
	if target.Type.Kind != core.ID { // FromText would keep the id
		reading = facts.FromText(target, text)
	}
	switch {
	case core.Known(reading) && target.Type.Kind == core.Bool:
		m.buffer = strconv.AppendBool(m.buffer, reading != 0)
	case wire.IsMissingValue(target, text, reading):
		m.buffer = append(m.buffer, nullJSON...)
	default:
		return false
	}
	return true
}

// readNumber returns the text of the scalar at index. A cell is rewritten with a decimal point and no thousands separators.
func (m *Mapper) readNumber(name string, index, scale int) string {
	text := strings.TrimSpace(string(m.document.GetContent(index)))
	if m.Table == nil || m.document.GetKind(index) != jsonparser.String {
		return text
	}
	normalized, err := m.style.NormalizeReading(text, scale)
	if err != nil && m.err == nil {
		m.err = fmt.Errorf("%s is %s, which %w, or pass --decimal", name, text, err)
	}
	return normalized
}

// appendNumber appends text, scaled and offset in exact decimal arithmetic. Text that is not a finite number is appended as a string.
func (m *Mapper) appendNumber(field Field, text string) {
	number, isFinite := fixed.ParseDecimal(text)
	if !isFinite {
		if value, err := strconv.ParseFloat(text, 64); err == nil && math.IsInf(value, 0) {
			isNegative := (value < 0) != (field.getScale() < 0) != (field.divisor < 0)
			text = map[bool]string{false: "Infinity", true: "-Infinity"}[isNegative]
		}
		m.buffer = jsonline.AppendText(m.buffer, text)
		return
	}
	if field.Scale != nil {
		number = number.Mul(toDecimal(*field.Scale))
	}
	if field.divisor != 0 {
		number = number.Div(toDecimal(field.divisor))
	}
	if field.Offset != 0 {
		number = number.Add(toDecimal(field.Offset))
	}
	m.buffer = number.Reduce().Append(m.buffer)
}

const quaternionKeys = "xyzw"

// appendYaw appends the rotation about the z axis, in radians from -π to π, of the quaternion at index. That is an object with
// the members x, y, z and w, or an array in that order, and need not be normalised. Any other value gives a text that says so.
func (m *Mapper) appendYaw(plan *valuePlan, index int) {
	components, isQuaternion := m.readQuaternion(plan.name, index)
	if !isQuaternion {
		m.buffer = jsonline.AppendText(m.buffer, "not a quaternion of x, y, z and w")
		return
	}
	x, y, z, w := components[0], components[1], components[2], components[3]
	// The conversions prevent fused multiplications, whose results differ between processors.
	sine := 2 * (float64(w*z) + float64(x*y))
	cosine := float64(w*w) + float64(x*x) - float64(y*y) - float64(z*z)
	yaw := math.Atan2(sine, cosine)
	if sine == 0 && cosine == 0 || math.IsInf(cosine, 0) {
		yaw = math.NaN()
	}
	m.appendNumber(plan.field, strconv.FormatFloat(yaw, 'g', -1, 64))
}

func (m *Mapper) readQuaternion(name string, index int) (components [len(quaternionKeys)]float64, ok bool) {
	var isGiven [len(quaternionKeys)]bool
	isObject := m.document.GetKind(index) == jsonparser.Object
	for position, child := range m.document.IterateChildren(index) {
		if key := m.document.GetKey(child); isObject && len(key) != 1 {
			continue
		} else if isObject {
			position = strings.IndexByte(quaternionKeys, key[0]|('a'-'A'))
		}
		if position < 0 {
			continue
		}
		value, err := strconv.ParseFloat(m.readNumber(name, child, fullScale), 64)
		if err != nil || position >= len(components) {
			return components, false
		}
		m.hasConflict = m.hasConflict || isGiven[position] && components[position] != value
		components[position], isGiven[position] = value, true
	}
	return components, isGiven == [...]bool{true, true, true, true}
}
