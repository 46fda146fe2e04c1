package procedure

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/buger/jsonparser"

	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/internal/lang/querylang"
	"github.com/bridle/bridle/internal/wire"
)

// validateReply converts the raw reply to request into the answer to log. A reply that is not a well-formed success
// becomes a failure, and a success keeps only the fields that the step declares.
func validateReply(request *Request, reply Answer) Answer {
	if reply.Failure != "" || reply.Values == nil {
		reply.Values = nil
		return reply
	}
	fields, err := parseReply(reply.Values)
	if err != nil {
		return newUnreadableAnswer(request, reply, err)
	}
	artifacts := request.step.Writes
	if request.Lane == procedurelang.ByAgent {
		artifacts = listReadFacts(request.step)
	} else if failure := fields.findFailure(request.step); failure != nil {
		return Answer{Failure: failure.Name, Detail: failure.Detail, Origin: reply.Origin}
	}
	declared, err := fields.selectDeclared(request, artifacts)
	if err != nil {
		return newUnreadableAnswer(request, reply, err)
	}
	if ranking := fields.findField("ranking"); request.Options != nil && ranking != nil {
		declared["ranking"] = ranking
	}
	reply.Values = mustMarshal(declared)
	return reply
}

func newUnreadableAnswer(request *Request, reply Answer, cause error) Answer {
	// A tool whose reply is unreadable may have had its effect, so its retry must keep the idempotency key.
	failure := procedurelang.FailRejected
	if request.Lane == procedurelang.ByExternal && !request.AwaitsInput {
		failure = procedurelang.FailError
	}
	return Answer{Failure: failure, Detail: cause.Error(), Origin: reply.Origin}
}

// parseReply parses text as one JSON object within MaxAnswer that gives no key two different values.
func parseReply(text []byte) (jsonObject, error) {
	if len(text) > MaxAnswer {
		return nil, fmt.Errorf("the answer is larger than %d MiB", MaxAnswer>>20)
	}
	fields, err := parseObject(text)
	if err != nil && bytes.ContainsAny(text, "{[") {
		return nil, fmt.Errorf("the answer of %d bytes is not one complete JSON object", len(text)) // a quote could log an undeclared field
	}
	if err != nil || len(fields) == 0 {
		return fields, err
	}
	standardText, _ := wire.NormalizeJSON(text) // membersOf has validated it
	firstValues := map[string][]byte{}
	return fields, jsonparser.ObjectEach(standardText, func(key, value []byte, _ jsonparser.ValueType, _ int) error {
		if first, exists := firstValues[string(key)]; exists && !bytes.Equal(first, value) {
			return fmt.Errorf("the answer has two values for %.80q", key)
		}
		firstValues[string(key)] = value
		return nil
	})
}

// findFailure returns the failure that a reply reports in its "failure" or "error" field, or nil if it reports none.
// If the step writes an artifact from the field error, that field is a value.
func (m jsonObject) findFailure(step *procedurelang.Statement) *Failure {
	var failure Failure
	if detail := extractText(m.findField("detail")); detail != nil {
		failure.Detail = *detail
	}
	if json.Unmarshal(m.findField("failure"), &failure.Name) == nil && failure.Name != "" {
		return &failure
	}
	for _, key := range []string{"failure", "error"} {
		value := m.findField(key)
		isDeclared := slices.ContainsFunc(step.Writes, func(artifact *procedurelang.Artifact) bool {
			return querylang.NormalizeColumnName(step.GetAnswerPath(&artifact.Field).Segments[0].Key) == key
		})
		if value != nil && !isDeclared && !slices.Contains([]string{"null", "false", `""`}, string(value)) {
			return &Failure{Name: procedurelang.FailError, Detail: fmt.Sprintf("the answer has %q: %.300s", key, mustMarshal(value))}
		}
	}
	return nil
}
