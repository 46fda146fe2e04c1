package facts

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/bridle/bridle/internal/ids"
	"github.com/bridle/bridle/internal/lang/core"
)

// fieldReader turns one field of a host's struct into a reading.
type fieldReader struct {
	offset    uintptr
	isPointer bool
	kind      reflect.Kind
	field     *Field
	members   []int64 // for an integer type that names an enum's members, the reading of each value
	// direct is the values of a 64-bit integer that are their own readings. It is empty for any other type.
	direct valueRange
}

// namedValueCount is the number of values of an integer type whose String method is called.
const namedValueCount = 1024

// findStructField returns the exported field of structType with the tag for name, or else the one with that name,
// whatever the letter case and the underscores. The offset is from the start of structType.
func findStructField(structType reflect.Type, name string) (reflect.StructField, error) {
	normalize := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	var tagged, named []reflect.StructField
	for _, field := range listExportedFields(structType, nil, nil) {
		tag, hasTag := field.Tag.Lookup("bridle")
		if hasTag && tag == name {
			tagged = append(tagged, field)
		} else if !hasTag && normalize(field.Name) == normalize(name) {
			named = append(named, field)
		}
	}
	matches := tagged
	if matches == nil {
		// As in Go, a field hides those of its name in the structs that lie deeper.
		matches = slices.DeleteFunc(slices.Clone(named), func(field reflect.StructField) bool {
			return slices.ContainsFunc(named, func(other reflect.StructField) bool {
				return other.Name == field.Name && len(other.Index) < len(field.Index)
			})
		})
	}
	switch len(matches) {
	case 0:
		return reflect.StructField{}, fmt.Errorf("%s has no exported field for %s: add one of that name, or with the tag `bridle:%q`", structType, name, name)
	case 1:
		return resolveOffset(structType, matches[0])
	}
	return reflect.StructField{}, fmt.Errorf("%s has two fields for %s, %s and %s: give exactly one the tag `bridle:%q`",
		structType, name, formatFieldPath(structType, matches[0]), formatFieldPath(structType, matches[1]), name)
}

// listExportedFields lists the exported fields of structType and of the structs that it embeds, each with its path in Index.
func listExportedFields(structType reflect.Type, path []int, ancestors []reflect.Type) (fields []reflect.StructField) {
	for field := range structType.Fields() {
		field.Index = slices.Concat(path, field.Index)
		if field.IsExported() {
			fields = append(fields, field)
		}
		_, embedded := locateField(field)
		if field.Anonymous && embedded.Kind() == reflect.Struct && !slices.Contains(ancestors, embedded) {
			fields = append(fields, listExportedFields(embedded, field.Index, append(slices.Clip(ancestors), structType))...)
		}
	}
	return fields
}

func formatFieldPath(structType reflect.Type, field reflect.StructField) string {
	names := make([]string, len(field.Index))
	for i := range names {
		names[i] = structType.FieldByIndex(field.Index[:i+1]).Name
	}
	return strings.Join(names, ".")
}

func resolveOffset(structType reflect.Type, field reflect.StructField) (reflect.StructField, error) {
	for _, index := range field.Index[:len(field.Index)-1] {
		embedded := structType.Field(index)
		structType, field.Offset = embedded.Type, field.Offset+embedded.Offset
		if structType.Kind() != reflect.Struct {
			return field, fmt.Errorf("%s lies behind the embedded pointer %s: embed it by value", field.Name, structType)
		}
	}
	return field, nil
}

// locateField starts the reader of a field, and returns the type that it reads.
func locateField(field reflect.StructField) (fieldReader, reflect.Type) {
	t, isPointer := field.Type, field.Type.Kind() == reflect.Pointer
	if isPointer {
		t = t.Elem()
	}
	return fieldReader{offset: field.Offset, isPointer: isPointer, kind: t.Kind()}, t
}

func newFieldReader(declared *Field, field reflect.StructField) (fieldReader, error) {
	r, t := locateField(field)
	r.field = declared
	zero := reflect.Zero(t)
	isInteger := zero.CanInt() || zero.CanUint() && r.kind != reflect.Uintptr
	switch kind := declared.Type.Kind; {
	case kind == core.Bool && r.kind == reflect.Bool,
		kind == core.Number && (isInteger || zero.CanFloat()),
		kind == core.ID && (isInteger || r.kind == reflect.Uintptr),
		kind == core.Member && r.kind == reflect.String:
	case kind == core.Member && isInteger && t.Implements(reflect.TypeFor[fmt.Stringer]()):
		for n := range namedValueCount {
			// Sprint recovers from a String method that panics on a value with no name.
			member, isNamed := core.FindMember(declared.Type.Enum, fmt.Sprint(reflect.ValueOf(n).Convert(t).Interface()))
			r.members = append(r.members, int64(member))
			if !isNamed {
				r.members[n] = r.readUnnamed(int64(n))
			}
		}
	case kind == core.Member && isInteger && declared.Type.Enum.HasNumbers():
	case kind == core.Member:
		return r, fmt.Errorf("%s is %s, so it needs a string or an integer type with a String method, not %s, unless its members have numbers", declared.Name, declared.Type.Name(), field.Type)
	default:
		return r, fmt.Errorf("%s is %s, and cannot be set from %s", declared.Name, declared.Type.Name(), field.Type)
	}
	r.direct = r.findDirectRange()
	return r, nil
}

func (r *fieldReader) findDirectRange() (direct valueRange) {
	isInt64 := r.kind == reflect.Int64 || r.kind == reflect.Int && strconv.IntSize == 64
	switch {
	case r.field.Type.Kind == core.ID && !r.isPointer && (isInt64 || r.kind == reflect.Uint64):
		return valueRange{0, ids.SmallCodeCount}
	case !isInt64 || r.isPointer || r.field.Type.Scale > 0, r.members == nil && r.field.Type.Kind != core.Number:
	case r.members == nil:
		return rangeOf(r.field.Type)
	default:
		for direct.count < namedValueCount && r.members[direct.count] == int64(direct.count) {
			direct.count++
		}
	}
	return direct
}

// findValue returns the address of the value in the struct at base, or nil if it is a nil pointer.
func (r *fieldReader) findValue(base unsafe.Pointer) unsafe.Pointer {
	address := unsafe.Add(base, r.offset)
	if r.isPointer {
		return *(*unsafe.Pointer)(address)
	}
	return address
}

// readField returns the reading in the struct at base. A nil pointer is null.
func (r *fieldReader) readField(readings *Readings, base unsafe.Pointer) int64 {
	if address := r.findValue(base); address != nil {
		return r.read(readings, address)
	}
	return Unknown(Null)
}

func (r *fieldReader) read(readings *Readings, address unsafe.Pointer) int64 {
	var v int64
	switch r.kind {
	case reflect.Bool:
		return core.Truth(*(*bool)(address))
	case reflect.String:
		return FromMember(r.field, *(*string)(address))
	case reflect.Float64:
		return FromFloat(r.field, *(*float64)(address))
	case reflect.Float32:
		return fromFloat32(r.field, *(*float32)(address))
	case reflect.Int:
		v = int64(*(*int)(address))
	case reflect.Int8:
		v = int64(*(*int8)(address))
	case reflect.Int16:
		v = int64(*(*int16)(address))
	case reflect.Int32:
		v = int64(*(*int32)(address))
	case reflect.Int64:
		v = *(*int64)(address)
	case reflect.Uint8:
		v = int64(*(*uint8)(address))
	case reflect.Uint16:
		v = int64(*(*uint16)(address))
	case reflect.Uint32:
		v = int64(*(*uint32)(address))
	case reflect.Uint, reflect.Uintptr:
		return r.readInteger(readings, ids.FromUint(uint64(*(*uint)(address))))
	default:
		return r.readInteger(readings, ids.FromUint(*(*uint64)(address)))
	}
	return r.readInteger(readings, ids.FromInt(v))
}

func (r *fieldReader) readInteger(readings *Readings, v ids.ID) int64 {
	switch {
	case r.members == nil:
		return readings.FromID(r.field, v)
	case v.Bits < namedValueCount:
		return r.members[v.Bits]
	case v.IsNegative:
		return r.readUnnamed(int64(v.Bits))
	}
	return r.readUnnamed(int64(min(v.Bits, math.MaxInt64)))
}

// readUnnamed returns the reading of an integer whose String method does not name a member.
func (r *fieldReader) readUnnamed(v int64) int64 {
	if !r.field.Type.Enum.AcceptsNumbers() {
		return Unknown(OutOfRange)
	}
	return FromInt(r.field, v)
}
