package procedure

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/procedurelang"
)

// findByPath returns the value at path, or nil if there is none. An object on the path must give no key two values.
func (m jsonObject) findByPath(path procedurelang.AnswerPath) (json.RawMessage, error) {
	value := m.findField(path.Segments[0].Key)
	for _, segment := range path.Segments[1:] {
		var elements []json.RawMessage
		switch {
		case segment.Key != "" && bytes.HasPrefix(value, []byte("{")):
			members, err := parseReply(value)
			if err != nil {
				return nil, fmt.Errorf("at %s, %w", path.Text, err)
			}
			value = members.findField(segment.Key)
		case segment.Key == "" && json.Unmarshal(value, &elements) == nil && segment.Index < len(elements):
			value = elements[segment.Index]
		default:
			return nil, nil
		}
	}
	return value, nil
}

// findDeclared returns the value of field at its path in m, or nil if there is none.
func (m jsonObject) findDeclared(request *Request, field *core.Field) (json.RawMessage, error) {
	value, err := m.findByPath(request.step.GetAnswerPath(field))
	if value == nil && request.isDryRun {
		value = m.findField(field.Name) // a scenario may give a value by its declared name
	}
	return value, err
}

// selectDeclared returns the values of artifacts in m, under their declared names.
func (m jsonObject) selectDeclared(request *Request, artifacts []*procedurelang.Artifact) (jsonObject, error) {
	declared := jsonObject{}
	for _, artifact := range artifacts {
		value, err := m.findDeclared(request, &artifact.Field)
		if value != nil && artifact.IsList() && err == nil {
			value, err = selectItemFields(request, value, artifact.Fields)
		}
		if err != nil {
			return nil, err
		} else if value != nil {
			declared[artifact.Name] = value
		}
	}
	return declared, nil
}

// selectItemFields reduces each object in list to the values of fields. Any other JSON value is returned unchanged.
func selectItemFields(request *Request, list json.RawMessage, fields []*core.Field) (json.RawMessage, error) {
	var items []json.RawMessage
	if text := extractText(list); text == nil || json.Unmarshal([]byte(*text), &items) != nil {
		return list, nil //nolint:nilerr // the step's gate rejects it
	}
	for i, item := range items {
		members, err := parseObject(item)
		if err != nil {
			continue
		}
		declared := jsonObject{}
		for _, field := range fields {
			if value, err := members.findDeclared(request, field); err != nil {
				return nil, err
			} else if value != nil {
				declared[field.Name] = value
			}
		}
		items[i] = mustMarshal(declared)
	}
	return mustMarshal(items), nil
}

// addAnswerPaths appends the explicit paths of statement to err, if there are any.
func addAnswerPaths(err error, statement *procedurelang.Statement) error {
	if err == nil || statement.AnswerPaths == nil {
		return err
	}
	var paths []string
	for _, artifact := range statement.Writes {
		for _, field := range append([]*core.Field{&artifact.Field}, artifact.Fields...) {
			if path, exists := statement.AnswerPaths[field]; exists {
				paths = append(paths, field.Name+" from "+path.Text)
			}
		}
	}
	return fmt.Errorf("%w (the step reads %s)", err, strings.Join(paths, ", "))
}
