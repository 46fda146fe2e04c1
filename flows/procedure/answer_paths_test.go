package procedure

import (
	"bytes"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/bridle/bridle/runtime"
)

const nestedQuote = `enum Carrier { post, courier }
	input id: text
	output price: decimal 0.00..99.99
	output carrier: Carrier optional
	task quote by external { reads id  writes price = data.offers[1].price, carrier = meta.carrier }`

func compileSchema(t *testing.T, schema *Schema) func(instance []byte) error {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", runtime.Must(jsonschema.UnmarshalJSON(bytes.NewReader(mustMarshal(schema))))); err != nil {
		t.Fatal(err)
	}
	compiled := compiler.MustCompile("schema.json")
	return func(instance []byte) error {
		return compiled.Validate(runtime.Must(jsonschema.UnmarshalJSON(bytes.NewReader(instance))))
	}
}

func TestAStepReadsNestedMembersAsItsSchemaDescribes(t *testing.T) {
	tool := runtime.Must(loadBody(nestedQuote)).ListToolSchemas()[0]
	validateInput, validateOutput := compileSchema(t, tool.InputSchema), compileSchema(t, tool.OutputSchema)
	for reply, expectedOutputs := range map[string]string{
		`{"data":{"offers":[{},{"price":4.5,"token":"secret"}]},"meta":{"carrier":"post"}}`: `{"price":4.50,"carrier":"post"}`,
		`{"data":{"offers":[7,{"price":4.5}]},"meta":null}`:                                 `{"price":4.50,"carrier":null}`,
		`{"data":{"offers":[7,{"price":4.5}]},"meta":{"carrier":null}}`:                     `{"price":4.50,"carrier":null}`,
		`{"data":{"offers":[7,{"price":4.5}]},"meta":{"carrier":"drone"}}`:                  "",
		`{"data":{"offers":[{},{"price":100}]}}`:                                            "",
		`{"data":{"offers":[{"price":4.5}]}}`:                                               "",
		`{"data":"none","price":4.5}`:                                                       "",
	} {
		var requests []Request
		result := runAndReplay(t, nestedQuote, `{"id":"a"}`, &Host{Tools: map[string]Tool{"quote": newScriptedTool(&requests, reply)}})
		if string(result.Outputs) != expectedOutputs || expectedOutputs == "" && !strings.Contains(result.Detail, "price from data.offers[1].price") {
			t.Errorf("%s: got %s (%s), expected %s", reply, result.Outputs, result.Detail, expectedOutputs)
		}
		if err := validateOutput([]byte(reply)); (err == nil) != (expectedOutputs != "") {
			t.Errorf("%s: the output schema disagrees with the run: %v", reply, err)
		}
		if validateInput(requests[0].Reads) != nil || validateInput([]byte("{}")) == nil {
			t.Errorf("the input schema does not describe %s", requests[0].Reads)
		}
		if bytes.Contains(mustMarshal(result.Entries), []byte("secret")) {
			t.Errorf("%s: an undeclared member is logged", reply)
		}
	}
}

func TestTheFieldsOfAListHavePaths(t *testing.T) {
	const source = `output offers: list 2 { id: int 0..9, price: int 0..99 }
		task quote by external { writes offers = data.offers, offers.price = cost.amount }`
	const reply = `{"data":{"offers":[{"id":1,"price":3,"cost":{"amount":40}}]}}`
	result := runAndReplay(t, source, "", &Host{Tools: map[string]Tool{"quote": newScriptedTool(new([]Request), reply)}})
	if string(result.Outputs) != `{"offers":[{"id":1,"price":40}]}` {
		t.Errorf("got %s (%s)", result.Outputs, result.Detail)
	}
	validate := compileSchema(t, runtime.Must(loadBody(source)).ListToolSchemas()[0].OutputSchema)
	if validate([]byte(reply)) != nil || validate([]byte(strings.Replace(reply, "amount", "total", 1))) == nil {
		t.Error("the output schema does not have the path of price")
	}
	for _, invalidWrite := range []string{"offers.prise = cost", "offers.price", "others.price = cost"} {
		if _, err := loadBody(strings.Replace(source, "offers.price = cost.amount", invalidWrite, 1)); err == nil {
			t.Errorf("%s is admitted", invalidWrite)
		}
	}
}

func TestANestedKeyWithTwoValuesIsAnError(t *testing.T) {
	tool := newScriptedTool(new([]Request), `{"data":{"offers":[0,{"price":1,"price":2}]}}`)
	if result := runAndReplay(t, nestedQuote, `{"id":"a"}`, &Host{Tools: map[string]Tool{"quote": tool}}); result.Failure != "error" {
		t.Errorf("got %s %s", result.Status, result.Outputs)
	}
}

func TestAScenarioMayGiveANestedValueByItsArtifactName(t *testing.T) {
	script := Script{Inputs: []byte(`{"id":"a"}`), Answers: map[string][]Answer{"quote": {{Values: []byte(`{"price":2}`)}}}}
	if result := runtime.Must(runtime.Must(loadBody(nestedQuote)).executeDryRun(t.Context(), script, nil)); result.Status != Completed {
		t.Errorf("got %s: %s", result.Status, result.Detail)
	}
}

func TestAnExpressionIsNotAnAnswerPath(t *testing.T) {
	for _, value := range []string{"id", "post", "true", "1 + 2"} {
		if _, err := loadBody(strings.Replace(nestedQuote, "meta.carrier", value, 1)); err == nil || !strings.Contains(err.Error(), "comes from the external lane") {
			t.Errorf("%s: got error %v", value, err)
		}
	}
}
