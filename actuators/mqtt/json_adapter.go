package mqtt

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/buger/jsonparser"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/internal/mapping"
	"github.com/bridle/bridle/internal/wire"
)

// maxKeySize bounds the memory that the feeder uses for each unknown key.
const maxKeySize = 256

// jsonAdapter is the Adapter of a jsonDialect.
type jsonAdapter struct {
	*jsonDialect
	RobotContext
	feeder            *wire.Feeder
	robotCommandTopic string
	mappers           []*mapping.Mapper // one for each source, from its first message on
	lastCommandSize   int
}

func (a *jsonAdapter) ApplyMessage(sourceIndex int, payload []byte, _ time.Time) error {
	reading := &a.readings[sourceIndex]
	if len(reading.Facts) == 0 {
		return a.applyFlatObject(&reading.Source, payload)
	}
	isFirst := a.mappers[sourceIndex] == nil
	if isFirst {
		a.mappers[sourceIndex] = reading.Facts.NewMapper(mapping.Options{Program: a.Agent.Policy().Program(), SampleCount: 1})
	}
	err := a.mappers[sourceIndex].FeedMessage(payload, a.feeder, false)
	if isFirst {
		a.warnOfAbsentPaths(reading.Topic, a.mappers[sourceIndex].ListAbsentPaths())
	}
	return err
}

func (a *jsonAdapter) applyFlatObject(source *Source, payload []byte) error {
	if payload[0] != '{' {
		return errors.New("it is not a JSON object")
	}
	a.feeder.StartMessage()
	return jsonparser.ObjectEach(payload, func(name, value []byte, valueType jsonparser.ValueType, _ int) error {
		switch key := string(name[:min(len(name), maxKeySize)]); {
		case strings.Contains(key, `\`): // the feeder would unescape key again, possibly to "orders"
		case key == "orders":
			a.Log.Warn("orders among the facts are ignored: send them on the robot's topic for orders")
		case (key == source.getOrdering().GetSequencePath().String() || key == source.Time.String()) && a.Agent.Policy().Program().Fact(key) == nil:
		default:
			a.feeder.SetMember(key, value, valueType)
		}
		return nil
	})
}

// warnOfAbsentPaths logs the paths that the first reading on topic lacks. Validation of the mapping file cannot detect a misspelled path.
func (a *jsonAdapter) warnOfAbsentPaths(topic Topic, absentPaths []mapping.AbsentPath) {
	if len(absentPaths) > 0 {
		a.Log.Warn("the first reading on "+string(topic)+" lacks mapped fields", "missing", mapping.JoinAbsentPaths(absentPaths))
	}
}

func (a *jsonAdapter) InvalidateState() {}

func (a *jsonAdapter) GetMinSilenceTimeout() time.Duration { return 0 }

func (a *jsonAdapter) SendCommands(tick TickResult) {
	if a.commandTopic != "" {
		tick.Publish(a.robotCommandTopic, a.encodeDecision(tick))
	}
	a.sendAction(tick, tick.Command())
	for command := range tick.Alongside() {
		a.sendAction(tick, command)
	}
}

// encodeDecision returns the answer of "bridle run", with the fields expires, seq and share appended.
func (a *jsonAdapter) encodeDecision(tick TickResult) []byte {
	line := wire.AppendAnswer(make([]byte, 0, a.lastCommandSize+16), tick.Decision, false)
	line = appendUnixSeconds(append(line[:len(line)-len("}\n")], `,"expires":`...), tick.ExpiryTime)
	if tick.Sequence != "" {
		line = append(append(line, `,"seq":`...), tick.Sequence...)
	}
	if a.Share.Count > 1 {
		line = strconv.AppendQuote(append(line, `,"share":`...), a.Share.String())
	}
	a.lastCommandSize = len(line)
	return append(line, '}')
}

func appendUnixSeconds(line []byte, timestamp time.Time) []byte {
	return strconv.AppendFloat(line, float64(timestamp.UnixMilli())/1000, 'f', 3, 64)
}

func (a *jsonAdapter) sendAction(tick TickResult, command actuators.Command) {
	switch action, isMapped := a.actions[command.Action]; {
	case !isMapped:
	case action.template == nil:
		tick.Publish(action.Topic.Expand(a.Name), wire.AppendExternalArgs(nil, command))
	default:
		tick.Publish(action.Topic.Expand(a.Name), action.template.renderPayload(command, tick.ExpiryTime))
	}
}
