// Package mcp serves a library over the Model Context Protocol. A client refers to tables, tools and flows by name. Paths and
// commands come only from the server's configuration.
package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bridle/bridle/flows/library"
	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/flows/propose"
	"github.com/bridle/bridle/flows/query"
	"github.com/bridle/bridle/internal/spell"
)

// Config lists everything that a client can access.
type Config struct {
	Library library.Library
	Tables  []query.Table // each must have a Name
	// Host provides the tools. A client cannot answer a human step, so such a run waits for "flow resume".
	Host          *procedure.Host
	RunsDirectory string // the directory for run logs; by default, the library's
	// ReadOnly omits the propose tool.
	ReadOnly bool
	Version  string
	// Warn is called at start-up with the reason for each refused flow.
	Warn func(string)
}

type server struct {
	Config
	sdk *sdk.Server
}

const instructions = "Each flow of the library is a tool, which runs with no guessing. To add one, call describe for the " +
	"language and the columns, then propose with your draft. If it is refused, correct it from the diagnostics and propose it again."

// NewServer returns a server that can run on any of the SDK's transports.
func NewServer(config Config) *sdk.Server {
	if config.Host == nil {
		config.Host = &procedure.Host{}
	}
	config.RunsDirectory = cmp.Or(config.RunsDirectory, config.Library.GetRunsDirectory())
	s := &server{Config: config, sdk: sdk.NewServer(&sdk.Implementation{Name: "bridle", Version: config.Version}, &sdk.ServerOptions{Instructions: instructions})}
	readOnlyHint := &sdk.ToolAnnotations{ReadOnlyHint: true}
	registerTool(s, &sdk.Tool{Name: "describe", Annotations: readOnlyHint, Description: "Get the language of a kind of flow, with the tables, tools and flows that there are."}, s.handleDescribe)
	registerTool(s, &sdk.Tool{Name: "why", Annotations: readOnlyHint, Description: "Explain a flow's admission, a run step by step, or one tick of a recording."}, s.handleWhy)
	if !config.ReadOnly {
		registerTool(s, &sdk.Tool{Name: "propose", Description: "Submit a draft. If it is admitted, it is signed and becomes a tool. If not, you get the diagnostics."}, s.handlePropose)
	}
	for _, listing := range config.Library.List() {
		if listing.Flow != nil {
			s.registerFlow(listing.Flow)
		} else if config.Warn != nil {
			config.Warn(listing.Refusal)
		}
	}
	return s.sdk
}

// toolReply is the result of a tool call.
type toolReply struct {
	value     any
	isRefusal bool
}

func registerTool[Arguments any](s *server, tool *sdk.Tool, handle func(context.Context, Arguments) (toolReply, error)) {
	sdk.AddTool(s.sdk, tool, func(ctx context.Context, _ *sdk.CallToolRequest, arguments Arguments) (*sdk.CallToolResult, any, error) {
		return toToolResult(handle(ctx, arguments)), nil, nil
	})
}

func toToolResult(r toolReply, err error) *sdk.CallToolResult {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err == nil {
		err = encoder.Encode(r.value)
	}
	if err != nil {
		return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: err.Error()}}}
	}
	return &sdk.CallToolResult{IsError: r.isRefusal, Content: []sdk.Content{&sdk.TextContent{Text: text.String()}}, StructuredContent: json.RawMessage(text.String())}
}

func (s *server) listTableNames() (names []string) {
	for _, table := range s.Tables {
		names = append(names, table.Name)
	}
	return names
}

// moveTableFirst returns the configured tables, with the one called name first. An empty name keeps their order.
func (s *server) moveTableFirst(name string) ([]query.Table, error) {
	index := slices.Index(s.listTableNames(), name)
	if name == "" {
		return s.Tables, nil
	} else if index < 0 {
		return nil, fmt.Errorf("the server's owner has named no table %.80q; %s", name, spell.Hint(name, s.listTableNames()))
	}
	return slices.Concat(s.Tables[index:index+1], s.Tables[:index], s.Tables[index+1:]), nil
}

type describeArguments struct {
	Kind  library.Kind `json:"kind,omitempty"  jsonschema:"query (the default), procedure or policy"`
	Text  string       `json:"text,omitempty"  jsonschema:"what the flow is to do"`
	Prose bool         `json:"prose,omitempty" jsonschema:"the text is a written procedure, whose passages the steps will cite"`
	Table string       `json:"table,omitempty" jsonschema:"the name of the table that gives a query's rows"`
}

func (s *server) handleDescribe(ctx context.Context, a describeArguments) (toolReply, error) {
	specification := propose.Specification{Kind: a.Kind, Text: a.Text, Prose: a.Prose && a.Kind == library.Procedure, Tools: slices.Sorted(maps.Keys(s.Host.Tools))}
	flows := s.Library.List()
	specification.Callable = library.SelectProcedures(flows)
	var err error
	if a.Kind == "" || a.Kind == library.Query {
		specification.Kind = library.Query
		specification.Tables, err = s.moveTableFirst(a.Table)
		if err != nil {
			return toolReply{}, err
		}
	}
	prompt, err := specification.BuildPrompt(ctx)
	return toolReply{value: map[string]any{"prompt": prompt, "tables": s.listTableNames(), "tools": specification.Tools, "flows": flows}}, err
}

type proposeArguments struct {
	Source string       `json:"source"          jsonschema:"the whole text of the draft"`
	Name   string       `json:"name,omitempty"  jsonschema:"the name of a query's tool; a procedure and a policy have their own"`
	Kind   library.Kind `json:"kind,omitempty"  jsonschema:"query, procedure or policy; by default, what the source starts as"`
	Table  string       `json:"table,omitempty" jsonschema:"the name of the table that gives a query's rows"`
	Prose  string       `json:"prose,omitempty" jsonschema:"the written procedure that the steps cite"`
}

func (s *server) handlePropose(ctx context.Context, a proposeArguments) (_ toolReply, err error) {
	draft := library.Draft{Kind: a.Kind, Name: a.Name, Source: procedure.Source{File: "draft", Text: a.Source}, Unbound: true}
	if draft.Kind == "" {
		draft.Kind = library.DetectKind(draft.Source)
	}
	if draft.Kind == library.Query {
		draft.Tables, err = s.moveTableFirst(a.Table)
		if err != nil {
			return toolReply{}, err
		}
	}
	report, err := propose.Review(ctx, draft, s.Library.FindProcedure, a.Prose)
	if err != nil || !report.Admitted {
		return toolReply{report, true}, err
	}
	if p := report.Flow.Procedure; p != nil {
		if err := s.Host.CheckRequirements(p); err != nil {
			return toolReply{}, fmt.Errorf("%s is refused, since it needs a tool or an agent that the server's owner has not named: %w", p.Name(), err)
		}
	}
	flow, err := s.Library.Keep(ctx, draft, false)
	if err != nil {
		return toolReply{}, errors.Join(err, errors.New("nothing was kept"))
	}
	s.registerFlow(flow)
	return toolReply{value: report}, nil
}
