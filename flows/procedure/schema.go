package procedure

import (
	"encoding/json"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/procedurelang"
)

const schemaDialect = "https://json-schema.org/draft/2020-12/schema"

// Schema is a JSON Schema, with the keywords that Bridle's types need.
type Schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Type        any                `json:"type,omitempty"` // a name, or a name and "null"
	Description string             `json:"description,omitempty"`
	Format      string             `json:"format,omitempty"`
	Enum        []any              `json:"enum,omitempty"`
	Minimum     json.Number        `json:"minimum,omitempty"`
	Maximum     json.Number        `json:"maximum,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	PrefixItems []*Schema          `json:"prefixItems,omitempty"`
	Items       *Schema            `json:"items,omitempty"`
	MinItems    int                `json:"minItems,omitempty"`
	MaxItems    int                `json:"maxItems,omitempty"`
}

// ToolSchema is the interface of a tool, as one step uses it.
type ToolSchema struct {
	Name         string  `json:"name"`
	Step         string  `json:"step"` // as PROCEDURE.STEP
	Lane         string  `json:"lane"`
	Description  string  `json:"description,omitempty"`
	InputSchema  *Schema `json:"input_schema"`  // of Request.Reads
	OutputSchema *Schema `json:"output_schema"` // of a successful reply
}

// BuildSchema returns the schema of a known value of fact.
func BuildSchema(fact *core.Fact) *Schema {
	if fact.Element != nil {
		return &Schema{Type: "array", MaxItems: fact.Capacity(), Items: BuildSchema(&core.Fact{Field: *fact.Element})}
	}
	if fact.IsList() {
		item := &Schema{Type: "object", Properties: map[string]*Schema{}}
		for _, field := range fact.Fields {
			item.Properties[field.Name] = BuildSchema(&core.Fact{Field: *field})
		}
		return &Schema{Type: "array", MaxItems: fact.Capacity(), Items: item}
	}
	switch t := fact.Type; t.Kind {
	case core.Bool:
		return &Schema{Type: "boolean"}
	case core.Number:
		return &Schema{Type: []string{"integer", "number"}[min(t.Scale, 1)], Minimum: json.Number(t.Format(t.Min)), Maximum: json.Number(t.Format(t.Max))}
	case core.Member:
		return buildEnumSchema(t.Enum)
	case core.ID:
		return &Schema{Type: []string{"integer", "string"}, Description: "a 64-bit integer; write it as a string to keep all its digits"}
	case core.Date:
		return &Schema{Type: "string", Format: "date"}
	default:
		return &Schema{Type: "string"}
	}
}

// buildEnumSchema lists the names and the external values of the members, unless enum accepts any text or number.
func buildEnumSchema(enum *core.Enum) *Schema {
	schema := &Schema{Type: "string"}
	if enum.AcceptsNumbers() {
		schema.Type = []string{"string", "number"}
	}
	if _, hasElse := enum.GetElseMember(); hasElse {
		schema.Description = enum.FormatMembers()
		return schema
	}
	for i, member := range enum.Members {
		schema.Enum = append(schema.Enum, member)
		if value := enum.GetExternalValue(i); value.IsNumber {
			schema.Enum = append(schema.Enum, json.Number(value.Text))
		} else if value.Text != member {
			schema.Enum = append(schema.Enum, value.Text)
		}
	}
	return schema
}

func (s *Schema) allowNull() {
	names, _ := s.Type.([]string)
	if name, ok := s.Type.(string); ok {
		names = []string{name}
	}
	if names != nil && !slices.Contains(names, "null") {
		s.Type = slices.Concat(names, []string{"null"})
		if s.Enum != nil {
			s.Enum = append(s.Enum, nil)
		}
	}
}

// addArtifact adds the schema of artifact, at its path in the answer of statement.
func (s *Schema) addArtifact(statement *procedurelang.Statement, artifact *procedurelang.Artifact) {
	value := BuildSchema(artifact.Fact)
	if artifact.IsList() {
		value.Items = &Schema{}
		for _, field := range artifact.Fields {
			value.Items.addValue(statement.GetAnswerPath(field).Segments, BuildSchema(&core.Fact{Field: *field}), true)
		}
	}
	if artifact.Optional {
		value.allowNull()
	}
	s.addValue(statement.GetAnswerPath(&artifact.Field).Segments, value, !artifact.Optional)
}

// addValue sets the schema at path to value. Each container on the path is required unless all its values are optional.
func (s *Schema) addValue(path []procedurelang.PathSegment, value *Schema, isRequired bool) {
	if len(path) == 0 {
		*s = *value
		return
	}
	child := s.findOrAddChild(path[0], isRequired)
	child.addValue(path[1:], value, isRequired)
	if len(path) > 1 && child.Required == nil && child.MinItems == 0 {
		child.allowNull()
	}
}

func (s *Schema) findOrAddChild(segment procedurelang.PathSegment, isRequired bool) *Schema {
	if segment.Key == "" {
		s.Type = "array"
		for len(s.PrefixItems) <= segment.Index {
			s.PrefixItems = append(s.PrefixItems, &Schema{})
		}
		if isRequired {
			s.MinItems = max(s.MinItems, segment.Index+1)
		}
		return s.PrefixItems[segment.Index]
	}
	s.Type = "object"
	if s.Properties == nil {
		s.Properties = map[string]*Schema{}
	}
	if s.Properties[segment.Key] == nil {
		s.Properties[segment.Key] = &Schema{}
	}
	if isRequired && !slices.Contains(s.Required, segment.Key) {
		s.Required = append(s.Required, segment.Key)
	}
	return s.Properties[segment.Key]
}

// ListToolSchemas returns the interface of each step that calls a tool or a model, in the procedure and in its callees.
func (p *Procedure) ListToolSchemas() (tools []ToolSchema) {
	for _, definition := range p.program.All {
		for statement := range procedurelang.Statements(definition.Body) {
			if statement.Tool != "" && statement.Kind != procedurelang.WaitStep {
				tools = append(tools, newToolSchema(definition, statement))
			}
		}
	}
	return tools
}

func newToolSchema(definition *procedurelang.Procedure, statement *procedurelang.Statement) ToolSchema {
	input, output := &Schema{Dialect: schemaDialect, Type: "object"}, &Schema{Dialect: schemaDialect, Type: "object"}
	for _, artifact := range statement.Reads {
		input.addArtifact(&procedurelang.Statement{}, artifact) // reads have no explicit paths
	}
	for _, artifact := range statement.Writes {
		output.addArtifact(statement, artifact)
	}
	if statement.Kind == procedurelang.DecisionStep {
		option := &Schema{Type: "string"}
		options, _ := splitArms(statement)
		for _, arm := range options {
			option.Enum = append(option.Enum, arm.Name)
		}
		*output.findOrAddChild(procedurelang.PathSegment{Key: "ranking"}, true) = Schema{Type: "array", Items: option, MinItems: 1}
	}
	for _, claim := range statement.Ensures {
		if output.Description != "" {
			output.Description += "; "
		}
		output.Description += "ensures " + definition.Quote(claim.Span)
	}
	return ToolSchema{statement.Tool, definition.Name + "." + statement.Name, statement.Lane, statement.Asks, input, output}
}
