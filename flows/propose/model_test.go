package propose

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bridle/bridle/flows/library"
	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/runtime"
)

// validPolicy is admitted, so only the response's metadata can show that it is truncated.
const validPolicy = "agent a\naction stop\naction go uses legs\ngoal GO { go }\nfallback stop\n"

type mockResponse struct {
	status           int
	retryAfter, body string
}

func newCompletion(finishReason, message string) mockResponse {
	return mockResponse{status: http.StatusOK, body: fmt.Sprintf(`{"object":"chat.completion","choices":[{"index":0,"finish_reason":%s,"message":%s}]}`, finishReason, message)}
}

var policyMessage = fmt.Sprintf(`{"role":"assistant","content":%q,"refusal":null}`, validPolicy)

// startResponseSequence serves responses in order, repeats the last, and counts the requests.
func startResponseSequence(t *testing.T, responses ...mockResponse) (Model, *atomic.Int32) {
	var requestCount atomic.Int32
	return startEndpoint(t, func(w http.ResponseWriter, _ []message) {
		response := responses[min(int(requestCount.Add(1)), len(responses))-1]
		w.Header().Set("Retry-After", response.retryAfter)
		w.WriteHeader(response.status)
		_, _ = w.Write([]byte(response.body))
	}), &requestCount
}

// startEndpoint starts a loopback endpoint that passes the conversation of each valid request to respond.
func startEndpoint(t *testing.T, respond func(http.ResponseWriter, []message)) Model {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Model    string
			Messages []message
		}
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&request); err != nil || r.Method != http.MethodPost || r.URL.Path != "/v1/chat/completions" ||
			r.Header.Get("Content-Type") != "application/json" || r.Header.Get("Authorization") != "Bearer test" ||
			request.Model != "script" || len(request.Messages) == 0 || request.Messages[len(request.Messages)-1].Role != "user" {
			http.Error(w, "bad request", http.StatusBadRequest)
			return
		}
		respond(w, request.Messages)
	}))
	t.Cleanup(server.Close)
	return Model{server.URL + "/v1/", "script", "test"}
}

func TestAnIncompleteReplyIsNeitherADraftNorAnAnswer(t *testing.T) {
	step := runtime.Must(procedure.Load(procedure.Source{Text: "procedure p task approve by model { }"}, nil))
	for cause, response := range map[string]mockResponse{
		"truncated":             newCompletion(`"length"`, policyMessage),
		"content_filter":        newCompletion(`"content_filter"`, policyMessage),
		"tool_calls":            newCompletion(`"tool_calls"`, `{"content":"{}"}`),
		`finish_reason is ""`:   newCompletion("null", policyMessage),
		"refused: \"not that\"": newCompletion(`"stop"`, `{"content":null,"refusal":"not that"}`),
		"empty":                 newCompletion(`"stop"`, `{"content":null}`),
		"not a chat completion": {status: http.StatusOK, body: `{"error":{"message":"overloaded"}}`},
	} {
		model, _ := startResponseSequence(t, response)
		if compiled, err := Compile(t.Context(), Specification{Kind: library.Policy}, model, 3, nil); compiled != nil || err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: Compile returned %+v, %v", cause, compiled, err)
		}
		if result := runtime.Must(step.Run(t.Context(), procedure.Start{}, &procedure.Host{Model: model.Tool()})); result.Status != procedure.Failed || !strings.Contains(result.Detail, cause) {
			t.Errorf("%s: the run is %s: %s", cause, result.Status, result.Detail)
		}
	}
}

func TestTransientErrorsAreRetriedWithABound(t *testing.T) {
	success := newCompletion(`"stop"`, policyMessage)
	for _, c := range []struct {
		responses    []mockResponse
		requestCount int32
		minDuration  time.Duration
		cause        string
	}{
		{[]mockResponse{{429, "1", ""}, {503, "Sun, 06 Nov 1994 08:49:37 GMT", ""}, success}, 3, time.Second, "<nil>"},
		{[]mockResponse{{500, "", ""}, success}, 2, initialRetryDelay, "<nil>"},
		{[]mockResponse{{502, "0", "bad gateway"}}, maxRequestAttempts, 0, "after 5 attempts"},
		{[]mockResponse{{429, "3600", ""}, success}, 1, 0, "Retry-After of 1h0m0s"},
		{[]mockResponse{{401, "0", ""}, success}, 1, 0, "401"},
	} {
		model, requestCount := startResponseSequence(t, c.responses...)
		startTime := time.Now()
		compiled, err := Compile(t.Context(), Specification{Kind: library.Policy}, model, 1, nil)
		if !strings.Contains(fmt.Sprint(err), c.cause) || err == nil && !compiled.Accepted || requestCount.Load() != c.requestCount || time.Since(startTime) < c.minDuration {
			t.Errorf("%v: %d requests in %v: %v", c.responses, requestCount.Load(), time.Since(startTime), err)
		}
	}
}

func TestCancellationEndsTheRetryDelay(t *testing.T) {
	model, _ := startResponseSequence(t, mockResponse{status: 429, retryAfter: "100"})
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := Compile(ctx, Specification{Kind: library.Policy}, model, 1, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}

func TestRetryAfterFormats(t *testing.T) {
	now := time.Date(2027, 1, 5, 10, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		retryAfter, date string
		expected         time.Duration
	}{
		{"7", "", 7 * time.Second},
		{"Tue, 05 Jan 2027 10:00:30 GMT", "", 30 * time.Second},
		{"Tuesday, 05-Jan-27 10:00:30 GMT", "", 30 * time.Second},
		{"Tue Jan  5 10:00:30 2027", "", 30 * time.Second},
		{"Tue, 05 Jan 2027 11:00:30 GMT", "Tue, 05 Jan 2027 11:00:00 GMT", 30 * time.Second},
		{"99999999999999999999", "", (1<<32 - 1) * time.Second},
		{"-1", "", 4 * initialRetryDelay},
	} {
		if actual := getRetryDelay(http.Header{"Retry-After": {c.retryAfter}, "Date": {c.date}}, 3, now); actual != c.expected {
			t.Errorf("%+v: %v", c, actual)
		}
	}
}
