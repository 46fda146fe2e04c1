package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bridle/bridle/flows/library"
	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/flows/propose"
	"github.com/bridle/bridle/flows/query"
	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/replays"
)

type schema = map[string]any

// registerFlow adds flow as a tool. Each call reopens it from the library, so a flow that was edited since is refused.
func (s *server) registerFlow(flow *library.Flow) {
	properties, required := schema{}, []string{}
	switch {
	case flow.Procedure != nil:
		for _, input := range flow.Procedure.Program().Role(procedurelang.RoleInput) {
			properties[input.Name] = procedure.BuildSchema(input.Fact)
			if !input.Optional {
				required = append(required, input.Name)
			}
		}
	case flow.Policy != nil:
		properties["orders"] = schema{"type": "array", "items": schema{"type": "string"}, "description": "any of: " + strings.Join(flow.Policy.Phrases(), "; ")}
		for _, fact := range flow.Policy.Program().Facts {
			properties[fact.Name] = procedure.BuildSchema(fact)
		}
	case len(s.Tables) > 0:
		properties["table"] = schema{"type": "string", "enum": s.listTableNames(), "description": "another table to take the rows from"}
	}
	name := flow.Name
	s.sdk.AddTool(&sdk.Tool{
		Name: name, Description: cmp.Or(flow.GetDescription(), fmt.Sprintf("The %s %s", flow.Kind, name)),
		InputSchema: schema{"type": "object", "properties": properties, "required": required},
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: flow.Kind != library.Procedure},
	}, func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		arguments := request.Params.Arguments
		if len(arguments) == 0 || string(arguments) == "null" {
			arguments = []byte("{}")
		}
		return toToolResult(s.callFlow(ctx, name, arguments)), nil
	})
}

func (s *server) callFlow(ctx context.Context, name string, arguments json.RawMessage) (toolReply, error) {
	flow, err := s.Library.Open(name)
	switch {
	case err != nil:
		return toolReply{}, err
	case flow.Procedure != nil:
		var inputs map[string]json.RawMessage
		_ = json.Unmarshal(arguments, &inputs) // Run reports arguments that are not an object
		if err := flow.Procedure.ValidateInputNames(slices.Collect(maps.Keys(inputs))); err != nil {
			return toolReply{}, err
		}
		if err := os.MkdirAll(s.RunsDirectory, 0o700); err != nil {
			return toolReply{}, err
		}
		id := name + "-" + strings.ToLower(rand.Text())
		result, err := flow.Procedure.Run(ctx, procedure.Start{Inputs: arguments, Log: s.getLogPath(id), ID: id}, s.Host)
		return toolReply{result, err == nil && (result.Status == procedure.Refused || result.Status == procedure.Failed)}, err
	case flow.Policy != nil:
		decision, err := flow.Decide(arguments)
		return toolReply{value: decision}, err
	}
	return s.callQuery(ctx, flow, arguments)
}

func (s *server) callQuery(ctx context.Context, flow *library.Flow, arguments json.RawMessage) (toolReply, error) {
	var a struct{ Table string }
	if err := json.Unmarshal(arguments, &a); err != nil {
		return toolReply{}, err
	}
	// A query stored by "flow keep" has table paths. One that a client proposed has only table names.
	if a.Table == "" && len(flow.Tables) > 0 && flow.Tables[0].Path == "" {
		a.Table = flow.Tables[0].Name
	}
	tables, err := s.moveTableFirst(a.Table)
	if err != nil {
		return toolReply{}, err
	}
	boundTables := slices.DeleteFunc(flow.Tables, func(table query.Table) bool { return table.Path == "" })
	if a.Table == "" {
		tables, boundTables = boundTables, tables
	}
	answer, err := flow.Ask(ctx, slices.Concat(tables, boundTables))
	return toolReply{answer, err == nil && !answer.IsAdmitted()}, err
}

func (s *server) getLogPath(run string) string { return filepath.Join(s.RunsDirectory, run+".log") }

type whyArguments struct {
	Flow  string `json:"flow,omitempty"  jsonschema:"a flow's name, for its text and what its admission rests on"`
	Run   string `json:"run,omitempty"   jsonschema:"a run's id, for each step of its replay"`
	Table string `json:"table,omitempty" jsonschema:"the name of a table that is a recording, for one decision"`
	Agent string `json:"agent,omitempty" jsonschema:"the agent, if the recording holds several"`
	Tick  int64  `json:"tick,omitempty"  jsonschema:"the tick of that decision"`
}

var runIDPattern = regexp.MustCompile(`^[\w-]{1,200}$`)

func (s *server) handleWhy(ctx context.Context, a whyArguments) (toolReply, error) {
	switch {
	case a.Flow != "":
		return s.explainFlow(ctx, a.Flow)
	case a.Table != "":
		return s.explainTick(a)
	case !runIDPattern.MatchString(a.Run):
		return toolReply{}, errors.New("give a flow's name, a run's id, or a recording's table and a tick")
	}
	log, err := procedure.ReadLog(s.getLogPath(a.Run))
	if err != nil {
		return toolReply{}, fmt.Errorf("there is no readable log of the run %s", a.Run)
	}
	result, err := log.Replay(ctx)
	return toolReply{value: map[string]any{"result": result, "entries": log.Entries}}, err
}

func (s *server) explainFlow(ctx context.Context, name string) (toolReply, error) {
	flow, err := s.Library.Open(name)
	if err != nil {
		return toolReply{}, err
	}
	explanation := map[string]any{"source": flow.Text, "admission": propose.NewReport(flow)}
	if flow.Kind == library.Query {
		var queryReply toolReply
		queryReply, err = s.callQuery(ctx, flow, []byte("{}"))
		explanation["answer"] = queryReply.value
	}
	return toolReply{value: explanation}, err
}

func (s *server) explainTick(a whyArguments) (toolReply, error) {
	tables, err := s.moveTableFirst(a.Table)
	if err != nil {
		return toolReply{}, err
	}
	recording, err := replays.Open(tables[0].Path)
	if err != nil {
		return toolReply{}, err
	}
	defer recording.Close() //nolint:errcheck // it is only read
	track, err := recording.Find(a.Agent)
	if err != nil {
		return toolReply{}, err
	}
	decision, err := recording.At(track, a.Tick)
	if err != nil {
		return toolReply{}, err
	}
	return toolReply{value: decision.Explain()}, nil
}
