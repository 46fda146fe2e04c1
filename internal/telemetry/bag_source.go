package telemetry

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/internal/bag"
	"github.com/bridle/bridle/internal/mapping"
	"github.com/bridle/bridle/internal/rosmsg"
	"github.com/bridle/bridle/internal/wire"
)

// BagSource reads the selected topics of a bag.
type BagSource struct {
	*bag.Bag
	// RobotName is the level that {robot} stands for in the topics, or empty.
	RobotName       string
	options         Options
	topics          []string // those that are selected
	bindingsByTopic map[string][]*binding
	// schemas has an entry for each selected channel, which is nil for JSON.
	schemas  map[*bag.Channel]*rosmsg.Schema
	messages *bag.MessageReader
	record   Record
	document wire.Document
	text     []byte
}

// OpenBag opens the bag at path, and checks options against its topics and their types. The caller must close it.
func OpenBag(path string, options Options) (*BagSource, error) {
	opened, err := bag.Open(path)
	if err != nil {
		return nil, err
	}
	source, err := NewBagSource(opened, options)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), opened.Close())
	}
	return source, nil
}

// NewBagSource is OpenBag for a bag that is open. Closing the source closes opened.
func NewBagSource(opened *bag.Bag, options Options) (*BagSource, error) {
	for _, warning := range opened.Warnings {
		options.Warn(warning)
	}
	var topics topicSet
	for _, channel := range opened.Channels {
		topics = append(topics, channel.Topic)
	}
	slices.Sort(topics)
	topics = slices.Compact(topics)
	readings, robotName, err := topics.resolveReadings(options.Selection)
	switch {
	case err != nil:
		return nil, err
	case len(topics) == 0:
		return nil, errors.New("the bag has no topics")
	case len(readings) == 0:
		return nil, fmt.Errorf("name what to read with --topic, --field or --mapping, which bridle init --from drafts. The topics are %s", topics)
	}
	s := &BagSource{Bag: opened, RobotName: robotName, options: options, bindingsByTopic: map[string][]*binding{}, schemas: map[*bag.Channel]*rosmsg.Schema{}}
	if err := s.bindReadings(readings); err != nil {
		return nil, err
	}
	isSelected := map[*bag.Channel]bool{}
	for channel := range s.schemas {
		isSelected[channel] = true
	}
	s.messages = opened.ReadMessages(isSelected)
	return s, nil
}

// bindReadings creates the bindings and the schemas of readings, and checks that they give every fact.
func (s *BagSource) bindReadings(readings []mapping.Reading) error {
	unmappedFacts := s.options.listUnmappedFacts(readings)
	missingFacts := slices.Clone(unmappedFacts)
	for _, reading := range readings {
		if !slices.Contains(s.topics, reading.Topic) {
			s.topics = append(s.topics, reading.Topic)
		}
		var defaultNames []string
		if len(reading.Facts) == 0 && s.options.Program == nil {
			continue
		} else if len(reading.Facts) == 0 {
			defaultNames = append(slices.Clone(unmappedFacts), mapping.OutcomeKey)
		}
		b := newBinding(reading, mapping.Options{Program: s.options.Program, DefaultNames: defaultNames})
		if reading.Ordering != nil && s.options.Program != nil {
			b.ordering = newOrderingCheck(*reading.Ordering, nil, nil)
		}
		s.bindingsByTopic[reading.Topic] = append(s.bindingsByTopic[reading.Topic], b)
	}
	for _, channel := range s.Channels {
		if !slices.Contains(s.topics, channel.Topic) {
			continue
		}
		schema, err := ParseSchema(channel)
		if err != nil {
			return fmt.Errorf("the topic %s cannot be decoded: %w", channel.Topic, err)
		}
		s.schemas[channel] = s.selectMappedFields(schema, channel.Topic)
		for _, reading := range readings {
			if reading.Topic != channel.Topic {
				continue
			}
			givenFacts, err := s.checkPaths(reading, channel, schema, unmappedFacts)
			if err != nil {
				return err
			}
			missingFacts = slices.DeleteFunc(missingFacts, func(name string) bool { return slices.Contains(givenFacts, name) })
		}
	}
	if len(missingFacts) > 0 {
		return fmt.Errorf("no topic gives the fact %s: map it in [[readings]], or with --field %s=/TOPIC/PATH", strings.Join(missingFacts, ", "), missingFacts[0])
	}
	return nil
}

// ParseSchema returns the decoder of the messages of channel, which is nil if they are JSON.
func ParseSchema(channel *bag.Channel) (*rosmsg.Schema, error) {
	switch schema := channel.Schema; {
	case channel.Encoding == "json":
		return nil, nil
	case channel.Encoding != "cdr" && channel.Encoding != "ros1":
		return nil, fmt.Errorf("its messages have the encoding %.40q, and only cdr, ros1 and json are supported", channel.Encoding)
	case schema == nil || schema.Encoding == "" || schema.Encoding == "unknown":
		return nil, errors.New("the bag has no definition of its type: rewrite it with ros2 bag convert, where that type is installed")
	case channel.Encoding == "cdr" && schema.Encoding == "ros2msg":
		return rosmsg.ParseSchema(schema.Name, string(schema.Data), rosmsg.CDR)
	case channel.Encoding == "ros1" && schema.Encoding == "ros1msg":
		return rosmsg.ParseSchema(schema.Name, string(schema.Data), rosmsg.ROS1)
	default:
		return nil, fmt.Errorf("its schema has the encoding %.40q, and only ros2msg and ros1msg are supported", schema.Encoding)
	}
}

// selectMappedFields returns schema reduced to the fields that the bindings of topic read, if it has any.
func (s *BagSource) selectMappedFields(schema *rosmsg.Schema, topic string) *rosmsg.Schema {
	var keyPaths [][]string
	for _, b := range s.bindingsByTopic[topic] {
		keyPaths = append(keyPaths, b.ListKeyPaths()...)
		if b.ordering != nil {
			keyPaths = append(keyPaths, b.ordering.ListKeyPaths()...)
		}
	}
	if schema == nil || keyPaths == nil {
		return schema
	}
	return schema.Select(keyPaths)
}

// checkPaths returns an error if the type of channel lacks a path of reading. If reading has no paths, it returns those of
// unmappedFacts that the messages can have.
func (s *BagSource) checkPaths(reading mapping.Reading, channel *bag.Channel, schema *rosmsg.Schema, unmappedFacts []string) (givenFacts []string, err error) {
	if len(reading.Facts) > 0 {
		unmappedFacts = nil
	}
	var example []byte
	if schema != nil {
		example = schema.BuildExample()
	}
	if example == nil {
		return unmappedFacts, nil
	} else if err := s.document.Parse(example); err != nil {
		return nil, err
	}
	fields := listOrderingFields(reading.Ordering)
	maps.Copy(fields, reading.Facts)
	mapper := fields.NewMapper(mapping.Options{Program: s.options.Program, DefaultNames: unmappedFacts, SampleCount: 1, IgnoresIndexes: true})
	values, err := mapper.MapMessage(&s.document)
	for _, absentPath := range mapper.ListAbsentPaths() {
		err = errors.Join(err, fmt.Errorf("the topic %s, of the type %s, has no path %s", channel.Topic, channel.Schema.Name, absentPath))
	}
	for _, value := range values {
		givenFacts = append(givenFacts, value.Name)
	}
	return givenFacts, err
}

// ReadRecord implements Source.
func (s *BagSource) ReadRecord() (*Record, error) {
	message, err := s.messages.Next()
	if errors.Is(err, io.EOF) {
		for _, topic := range s.topics {
			for _, b := range s.bindingsByTopic[topic] {
				b.finish(topic, s.options.Warn)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	topic := message.Channel.Topic
	s.record = Record{Topic: topic, Time: message.LogTime, HasTime: true, Document: &s.document, bindings: s.bindingsByTopic[topic]}
	if err := s.decodeMessage(message); err != nil {
		s.record.Err = &wire.RecordError{Location: s.GetLocation(), Cause: err}
	}
	return &s.record, nil
}

func (s *BagSource) decodeMessage(message bag.Message) (err error) {
	text := message.Data
	if schema := s.schemas[message.Channel]; schema != nil {
		s.text, err = schema.AppendJSON(s.text[:0], message.Data)
		text = s.text
	}
	if err == nil {
		err = s.document.Parse(mapping.TrimPayload(text))
	}
	for _, b := range s.record.bindings {
		if err == nil {
			err = b.mapDocument(&s.document, s.record.Topic, s.options.Warn)
		}
		if err == nil && b.ordering != nil {
			err = b.ordering.readArrival(&s.document, message.Data)
		}
	}
	return err
}

// GetLocation implements Source.
func (s *BagSource) GetLocation() string {
	return fmt.Sprintf("the message on %s at %s", s.record.Topic, formatTime(s.record.Time))
}

func formatTime(unixNanoseconds int64) string {
	return time.Unix(0, unixNanoseconds).UTC().Format(time.RFC3339Nano)
}

// Close stops reading, and closes the bag.
func (s *BagSource) Close() error {
	s.messages.Close()
	return s.Bag.Close()
}
