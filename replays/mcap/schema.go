package mcap

import (
	"github.com/bridle/bridle/internal/lang/core"
)

// schema is the subset of JSON Schema that Foxglove reads: each value has one type, so it is never null, and each object has
// properties, even if empty.
type schema struct {
	Type       string            `json:"type"`
	Enum       []string          `json:"enum,omitempty"`
	Properties map[string]schema `json:"properties,omitzero"`
	Items      *schema           `json:"items,omitempty"`
}

var stringSchema, integerSchema = schema{Type: "string"}, schema{Type: "integer"}

func objectSchema(properties map[string]schema) schema {
	return schema{Type: "object", Properties: properties}
}

func arraySchema(item schema) schema { return schema{Type: "array", Items: &item} }

type decisionMessage struct {
	Tick       int64    `json:"tick"`
	Goal       string   `json:"goal"`
	GoalNumber int      `json:"goal_number"`
	Option     string   `json:"option"`
	Object     string   `json:"object"`
	Action     string   `json:"action"`
	Alongside  []string `json:"alongside"`
	Admissible []string `json:"admissible"`
	Activation int64    `json:"activation"`
	Started    []int64  `json:"started"`
	Halted     []int64  `json:"halted"`
}

var decisionSchema = objectSchema(map[string]schema{
	"tick": integerSchema, "goal": stringSchema, "goal_number": integerSchema, "option": stringSchema, "object": stringSchema, "action": stringSchema,
	"alongside": arraySchema(stringSchema), "admissible": arraySchema(stringSchema),
	"activation": integerSchema, "started": arraySchema(integerSchema), "halted": arraySchema(integerSchema),
})

// eventMessage is an order, an outcome or a refusal.
type eventMessage struct {
	Tick    int64  `json:"tick"`
	Text    string `json:"text"`
	Status  string `json:"status,omitempty"`
	Stage   string `json:"stage,omitempty"`
	Reason  string `json:"reason,omitempty"`
	Subject string `json:"subject,omitempty"`
}

func eventSchema(details ...string) schema {
	s := objectSchema(map[string]schema{"tick": integerSchema, "text": stringSchema})
	for _, detail := range details {
		s.Properties[detail] = stringSchema
	}
	return s
}

func valueSchema(t core.Type) schema {
	switch {
	case t.Kind == core.Bool:
		return schema{Type: "boolean"}
	case t.Kind == core.Member:
		return schema{Type: "string", Enum: t.Enum.Members}
	case t.Scale == 0:
		return integerSchema
	}
	return schema{Type: "number"}
}

func fieldsSchema(fields []*core.Field) schema {
	s := objectSchema(map[string]schema{})
	for _, field := range fields {
		s.Properties[field.Name] = valueSchema(field.Type)
	}
	return s
}

func factsSchema(facts []*core.Fact) schema {
	s := objectSchema(map[string]schema{})
	for _, fact := range facts {
		s.Properties[fact.Name] = valueSchema(fact.Type)
		if fact.Element != nil {
			s.Properties[fact.Name] = arraySchema(valueSchema(fact.Element.Type))
		} else if fact.IsList() {
			s.Properties[fact.Name] = arraySchema(fieldsSchema(fact.Fields))
		}
	}
	return s
}
