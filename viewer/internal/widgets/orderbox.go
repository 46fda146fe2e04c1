package widgets

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/viewer/internal/panels"
)

// The prefixes that mark the text as a command, such as a tick number, and as a condition to search for.
const (
	CommandPrefix = "@"
	SearchPrefix  = "/"
)

// A cancellation that ends in " (issued by NAME)" overrides the orders of that issuer. The recording names supervisorName
// as the supervisor.
const (
	overrideOpening, overrideClosing = " (issued by ", ")"
	supervisorName                   = "viewer"
)

// ParseRequest converts the order box's text to a request, which has no issuer unless it is an override.
func ParseRequest(text string) orders.Request {
	phrase, rest, _ := strings.Cut(text, overrideOpening)
	if owner, isOverride := strings.CutSuffix(rest, overrideClosing); isOverride {
		return orders.Request{Text: phrase, Issuer: supervisorName, Override: true, Owner: owner}
	}
	return orders.Request{Text: text}
}

// OrderBox is the text field for orders, and the message below it.
type OrderBox struct {
	Text               string
	Caret              int // in bytes
	selectedCompletion int // numbered from 1, or 0 for none
	Message            string
	Mark               panels.Mark
}

// ShowMessage sets the message below the field.
func (b *OrderBox) ShowMessage(mark panels.Mark, message string) { b.Mark, b.Message = mark, message }

// ShowError sets the message to err.
func (b *OrderBox) ShowError(err error) {
	if refusal, ok := errors.AsType[*refusals.Refusal](err); ok {
		b.ShowMessage(panels.Refused, "Refused: "+refusal.Cited())
	} else {
		b.ShowMessage(panels.Refused, err.Error())
	}
}

// SetText replaces the text, and moves the caret to its end.
func (b *OrderBox) SetText(text string) { b.Text, b.Caret, b.selectedCompletion = text, len(text), 0 }

// splice replaces the bytes [from, to) with text, and moves the caret to the end of text.
func (b *OrderBox) splice(from, to int, text string) {
	if len(b.Text)-(to-from)+len(text) > orders.MaxText {
		b.ShowMessage(panels.Refused, "An order has at most "+FormatThousands(orders.MaxText)+" bytes.")
		return
	}
	b.SetText(b.Text[:from] + text + b.Text[to:])
	b.Caret = from + len(text)
}

// HandleEditKey handles a key that moves the caret or deletes, and reports whether key is one of those.
func (b *OrderBox) HandleEditKey(key Key) bool {
	_, before := utf8.DecodeLastRuneInString(b.Text[:b.Caret])
	_, after := utf8.DecodeRuneInString(b.Text[b.Caret:])
	switch key {
	case Left:
		b.Caret -= before
	case Right:
		b.Caret += after
	case Home:
		b.Caret = 0
	case End:
		b.Caret = len(b.Text)
	case Backspace:
		b.splice(b.Caret-before, b.Caret, "")
	case Delete:
		b.splice(b.Caret, b.Caret+after, "")
	default:
		return false
	}
	return true
}

// ListCompletions returns the phrases of agent that match the text. In a fleet agentName is set, and each phrase keeps a typed
// prefix such as "robot 3:".
func (b *OrderBox) ListCompletions(agent *runtime.Agent, agentName string) (phrases []string) {
	if strings.HasPrefix(b.Text, CommandPrefix) || strings.HasPrefix(b.Text, SearchPrefix) {
		return nil
	}
	address, typed := "", b.Text
	if name, rest, found := strings.Cut(typed, ":"); found && agentName != "" {
		address, typed, agentName = name+": ", rest, ""
	}
	typed = strings.Join(core.Words(typed), " ")
	var substringMatches []string
	for _, phrase := range listPhrases(agent, typed == "", agentName) {
		words := strings.Join(core.Words(phrase), " ")
		if strings.HasPrefix(words, typed) {
			phrases = append(phrases, address+phrase)
		} else if strings.Contains(words, typed) {
			substringMatches = append(substringMatches, address+phrase)
		}
	}
	return append(phrases, substringMatches...)
}

// listPhrases returns the phrases that can be typed. If brief is set, it returns one phrase for each order that is not
// standing.
func listPhrases(agent *runtime.Agent, brief bool, agentName string) (result []string) {
	var standing []string
	for _, order := range agent.Standing() {
		if order.Issuer == "" {
			standing, result = append(standing, order.Text), append(result, core.Cancel+" "+order.Text)
		} else {
			result = append(result, core.Cancel+" "+order.Text+overrideOpening+order.Issuer+overrideClosing)
		}
	}
	if len(standing) > 1 || len(standing) > 0 && !brief {
		result = append(result, core.Cancel+" all")
	}
	if policy := agent.Policy(); brief {
		result = append(result, slices.DeleteFunc(listExamplePhrases(policy), func(phrase string) bool { return slices.Contains(standing, phrase) })...)
	} else {
		result = append(result, policy.Phrases()...)
	}
	if agentName != "" {
		result = append(result, agentName+": {order}")
	}
	return result
}

// listExamplePhrases returns the first phrase of each order of policy.
func listExamplePhrases(policy *runtime.Policy) (examples []string) {
	phrases := policy.Phrases()
	for _, order := range policy.Program().Orders {
		prefix, _, _ := strings.Cut(order.Phrases[0].Text, "{")
		index := slices.IndexFunc(phrases, func(phrase string) bool { return strings.HasPrefix(phrase, prefix) })
		if index >= 0 && !slices.Contains(examples, phrases[index]) {
			examples = append(examples, phrases[index])
		}
	}
	return examples
}

// applyCompletion sets the text to phrase, up to its first placeholder. It reports whether phrase has no placeholder.
func (b *OrderBox) applyCompletion(phrase string) bool {
	prefix, _, hasPlaceholder := strings.Cut(phrase, "{")
	b.SetText(prefix)
	return !hasPlaceholder
}

func (b *OrderBox) chooseCompletion(phrase string, submit func(text string)) {
	if b.applyCompletion(phrase) {
		b.submitText(submit)
	}
}

func (b *OrderBox) submitText(submit func(text string)) {
	text := strings.TrimSpace(b.Text)
	b.SetText("")
	submit(text)
}

// IsEmpty reports whether there is no text, and no selected completion.
func (b *OrderBox) IsEmpty() bool { return b.Text == "" && b.selectedCompletion == 0 }

// HandleCompletionKey handles Tab, Up and Down among completions, and Enter, which calls submit.
func (b *OrderBox) HandleCompletionKey(key Key, completions []string, submit func(text string)) {
	count := len(completions)
	switch {
	case key == Tab && count > 0:
		b.applyCompletion(completions[min(max(b.selectedCompletion, 1), count)-1])
	case key == Down:
		b.selectedCompletion = (b.selectedCompletion + 1) % (count + 1)
	case key == Up:
		b.selectedCompletion = (b.selectedCompletion + count) % (count + 1)
	case key == Enter && b.selectedCompletion > 0 && b.selectedCompletion <= count:
		b.chooseCompletion(completions[b.selectedCompletion-1], submit)
	case key == Enter:
		b.submitText(submit)
	}
}

// Paste inserts text at the caret, as one line of printable characters, or shows err if the clipboard could not be read.
func (b *OrderBox) Paste(text string, err error) {
	if err != nil {
		b.ShowError(fmt.Errorf("nothing was pasted: %w", err))
		return
	}
	line := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		} else if !unicode.IsPrint(r) {
			return -1
		}
		return r
	}, strings.Trim(text, "\r\n"))
	b.splice(b.Caret, b.Caret, line)
}
