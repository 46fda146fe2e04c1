package mqtt

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/spell"
	"github.com/bridle/bridle/internal/wire"
)

// template is a payload with placeholders for JSON values.
type template []templateSegment

// templateSegment is literal text and the placeholder after it: a parameter's index, or a negative constant.
type templateSegment struct {
	text        string
	placeholder int
}

const (
	noPlaceholder = -1 - iota
	expiresPlaceholder
	activationPlaceholder
)

// builtinPlaceholders apply unless the action has a parameter of the same name.
var builtinPlaceholders = map[string]int{"expires": expiresPlaceholder, "activation": activationPlaceholder}

// placeholderPattern includes any quotes around a placeholder, because an enum value is written with its own.
var placeholderPattern = regexp.MustCompile(`"\{(\w+)\}"|\{(\w+)\}`)

func parseTemplate(text string, action *core.Action) (t template, err error) {
	names, start := core.Names(action.Params), 0
	for _, bounds := range placeholderPattern.FindAllStringIndex(text, -1) {
		name := strings.Trim(text[bounds[0]:bounds[1]], `"{}`)
		placeholder := slices.Index(names, name)
		builtin, isBuiltin := builtinPlaceholders[name]
		if placeholder < 0 && !isBuiltin {
			return nil, fmt.Errorf("the payload's {%s} is not an argument of %s; %s", name, action.Name, spell.Hint(name, slices.Concat(names, slices.Sorted(maps.Keys(builtinPlaceholders)))))
		} else if placeholder < 0 {
			placeholder = builtin
		}
		t, start = append(t, templateSegment{text[start:bounds[0]], placeholder}), bounds[1]
	}
	t = append(t, templateSegment{text[start:], noPlaceholder})
	sample := t.renderPayload(actuators.Command{Params: action.Params, Values: make([]int64, len(names))}, time.Unix(0, 0))
	if strings.ContainsAny(string(sample[:min(1, len(sample))]), "{[") && !json.Valid(sample) {
		return nil, fmt.Errorf("the payload starts like JSON, but would be sent as %s%s", sample, describeInvisibleCharacters(text))
	}
	return t, nil
}

func (t template) renderPayload(command actuators.Command, expiryTime time.Time) (payload []byte) {
	for _, segment := range t {
		payload = append(payload, segment.text...)
		switch segment.placeholder {
		case noPlaceholder:
		case expiresPlaceholder:
			payload = appendUnixSeconds(payload, expiryTime)
		case activationPlaceholder:
			payload = strconv.AppendInt(payload, command.Activation, 10)
		default:
			payload = wire.AppendArg(payload, command, segment.placeholder)
		}
	}
	return payload
}
