// Package rosmsg decodes ROS messages to JSON, from the message definitions that a bag contains.
package rosmsg

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bridle/bridle/internal/jsonline"
)

// Encoding is a serialisation of ROS messages.
type Encoding uint8

// CDR is the encoding of ROS 2, with ros2msg definitions. ROS1 is that of ROS 1, with ros1msg definitions.
const (
	CDR Encoding = iota
	ROS1
)

const (
	maxDefinitionBytes = 1 << 20
	maxNesting         = 64
)

type kind uint8

const (
	boolKind kind = iota
	signedKind
	unsignedKind
	floatKind
	stringKind
	wideStringKind
	messageKind
)

// valueType is a primitive type or a message type.
type valueType struct {
	kind   kind
	size   int // in bytes; zero for a string or a message
	fields []field
	height int // the number of levels of message types in it, including itself
}

// The values of field.length that are not the length of a fixed array.
const (
	notArray = -1 - iota
	sequence
)

type field struct {
	name      string
	key       []byte // the name as a JSON key, with its colon
	valueType *valueType
	length    int
	maxLength int // of a bounded sequence, or zero
}

var primitiveTypes = map[string]*valueType{
	"bool": {kind: boolKind, size: 1}, "byte": {kind: unsignedKind, size: 1}, "char": {kind: unsignedKind, size: 1},
	"int8": {kind: signedKind, size: 1}, "int16": {kind: signedKind, size: 2}, "int32": {kind: signedKind, size: 4}, "int64": {kind: signedKind, size: 8},
	"uint8": {kind: unsignedKind, size: 1}, "uint16": {kind: unsignedKind, size: 2}, "uint32": {kind: unsignedKind, size: 4}, "uint64": {kind: unsignedKind, size: 8},
	"float32": {kind: floatKind, size: 4}, "float64": {kind: floatKind, size: 8},
	"string": {kind: stringKind}, "wstring": {kind: wideStringKind},
}

const ros2TimeDefinition = "int32 sec\nuint32 nanosec"

// builtinDefinitions holds the types that a schema need not define.
var builtinDefinitions = map[Encoding]map[string]string{
	CDR:  {"time": ros2TimeDefinition, "duration": ros2TimeDefinition, "builtin_interfaces/Time": ros2TimeDefinition, "builtin_interfaces/Duration": ros2TimeDefinition},
	ROS1: {"time": "uint32 secs\nuint32 nsecs", "duration": "int32 secs\nint32 nsecs"},
}

// Schema is the type of the messages of one topic.
type Schema struct {
	root     *valueType
	encoding Encoding
}

// schemaParser resolves the types of one schema on demand.
type schemaParser struct {
	encoding    Encoding
	definitions map[string]string // by package/Type
	byShortName map[string][]string
	types       map[string]*valueType // an entry is nil while its type is being parsed
	depth       int
}

var (
	separatorPattern = regexp.MustCompile(`(?m)^\s*==+\s*\n\s*MSG:[ \t]*(\S+)[ \t\r]*$`)
	// fieldPattern matches a type, a string's bound, an array's brackets, a name, and the = of a constant. A default value may follow.
	fieldPattern = regexp.MustCompile(`^([\w/]+)(?:<=\d+)?(\[(<=)?(\d*)])?\s+(\w+)(\s*=|\s|#|$)`)
)

// ParseSchema parses text, which is the definition of the type typeName followed by those of the types that it uses.
func ParseSchema(typeName, text string, encoding Encoding) (*Schema, error) {
	if len(text) > maxDefinitionBytes {
		return nil, fmt.Errorf("its definition is longer than %d MiB", maxDefinitionBytes>>20)
	}
	p := &schemaParser{encoding: encoding, definitions: map[string]string{}, byShortName: map[string][]string{}, types: map[string]*valueType{}}
	rootName := normalizeTypeName(typeName)
	name, start := rootName, 0
	for _, match := range separatorPattern.FindAllStringSubmatchIndex(text, -1) {
		p.addDefinition(name, text[start:match[0]])
		name, start = normalizeTypeName(text[match[2]:match[3]]), match[1]
	}
	p.addDefinition(name, text[start:])
	root, err := p.parseType(rootName, p.definitions[rootName])
	return &Schema{root, encoding}, err
}

// normalizeTypeName converts package/msg/Type to package/Type.
func normalizeTypeName(name string) string { return strings.Replace(name, "/msg/", "/", 1) }

func (p *schemaParser) addDefinition(name, definition string) {
	if _, exists := p.definitions[name]; !exists {
		shortName := name[strings.LastIndexByte(name, '/')+1:]
		p.definitions[name] = definition
		p.byShortName[shortName] = append(p.byShortName[shortName], name)
	}
}

// resolveType returns the type that name refers to in the definition of parentName.
func (p *schemaParser) resolveType(name, parentName string) (*valueType, error) {
	if p.encoding == ROS1 && name == "byte" {
		name = "int8"
	}
	if primitive := primitiveTypes[name]; primitive != nil {
		return primitive, nil
	}
	name = normalizeTypeName(name)
	packageName, _, _ := strings.Cut(parentName, "/")
	candidates := []string{packageName + "/" + name, name}
	if name == "Header" {
		candidates = append(candidates, "std_msgs/Header")
	} else if len(p.byShortName[name]) == 1 {
		candidates = append(candidates, p.byShortName[name][0])
	}
	for _, candidate := range candidates {
		if definition, exists := p.definitions[candidate]; exists {
			return p.parseType(candidate, definition)
		}
	}
	if definition, exists := builtinDefinitions[p.encoding][name]; exists {
		return p.parseType(name, definition)
	}
	return nil, fmt.Errorf("the schema does not define the type %.100s", name)
}

var errTooDeep = fmt.Errorf("its types are nested more than %d deep", maxNesting)

func (p *schemaParser) parseType(name, definition string) (*valueType, error) {
	if parsed, isStarted := p.types[name]; parsed != nil {
		return parsed, nil
	} else if isStarted {
		return nil, fmt.Errorf("the type %.100s contains itself", name)
	}
	p.types[name] = nil
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxNesting {
		return nil, errTooDeep
	}
	message := &valueType{kind: messageKind, height: 1}
	for line := range strings.Lines(definition) {
		next, isField, err := p.parseField(strings.TrimSpace(line), name)
		if err != nil {
			return nil, err
		} else if isField {
			message.fields = append(message.fields, next)
			message.height = max(message.height, next.valueType.height+1)
		}
	}
	if message.height > maxNesting {
		return nil, errTooDeep
	}
	p.types[name] = message
	return message, nil
}

// parseField parses one line of the definition of parentName. isField is false for a blank line, a comment or a constant.
func (p *schemaParser) parseField(line, parentName string) (parsed field, isField bool, err error) {
	match := fieldPattern.FindStringSubmatch(line)
	switch {
	case line == "" || line[0] == '#':
		return parsed, false, nil
	case line == "---":
		return parsed, false, errors.New("it is the definition of a service or an action, not of a message")
	case match == nil:
		return parsed, false, fmt.Errorf("the line %.80q of the type %.100s is not a field or a constant", line, parentName)
	case strings.HasSuffix(match[6], "="):
		return parsed, false, nil
	}
	typeName, brackets, boundSign, digits, name := match[1], match[2], match[3], match[4], match[5]
	count, err := strconv.ParseInt(cmp.Or(digits, "0"), 10, 32)
	if err != nil {
		return parsed, false, fmt.Errorf("the array %s of the type %.100s is too long", name, parentName)
	}
	parsed = field{name: name, key: append(jsonline.AppendText(nil, name), ':'), length: int(count)}
	if brackets == "" {
		parsed.length = notArray
	} else if boundSign != "" || digits == "" {
		parsed.length, parsed.maxLength = sequence, int(count)
	}
	parsed.valueType, err = p.resolveType(typeName, parentName)
	return parsed, true, err
}

// Select returns a schema that decodes only the fields along keyPaths, and all that is below their ends. A key path names one field
// on each level, and passes through arrays.
func (s *Schema) Select(keyPaths [][]string) *Schema {
	return &Schema{selectFields(s.root, keyPaths), s.encoding}
}

// selectFields returns a copy of message in which each field that is not selected has a nil key.
func selectFields(message *valueType, keyPaths [][]string) *valueType {
	remainders := map[string][][]string{}
	for _, keys := range keyPaths {
		if len(keys) == 0 {
			return message
		}
		remainders[keys[0]] = append(remainders[keys[0]], keys[1:])
	}
	selected := *message
	selected.fields = slices.Clone(message.fields)
	for i, f := range selected.fields {
		if remainders[f.name] == nil {
			selected.fields[i].key = nil
		} else {
			selected.fields[i].valueType = selectFields(f.valueType, remainders[f.name])
		}
	}
	return &selected
}

// maxExampleBytes bounds an example, whose size can be exponential in that of the definition.
const maxExampleBytes = 1 << 20

// BuildExample returns the JSON of a message that has every path of s. Each array has one element, and each primitive is 0,
// or 0.0 for a float.
// It is nil if the message would be too large.
func (s *Schema) BuildExample() []byte {
	if example := appendExample(nil, s.root); len(example) <= maxExampleBytes {
		return example
	}
	return nil
}

func appendExample(out []byte, t *valueType) []byte {
	if t.kind == floatKind {
		return append(out, "0.0"...)
	} else if t.kind != messageKind || len(out) > maxExampleBytes {
		return append(out, '0')
	}
	out = append(out, '{')
	for _, f := range t.fields {
		out = jsonline.AppendKey(out, f.name)
		if f.length == notArray {
			out = appendExample(out, f.valueType)
		} else {
			out = append(appendExample(append(out, '['), f.valueType), ']')
		}
	}
	return append(out, '}')
}
