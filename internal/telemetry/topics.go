package telemetry

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/mapping"
)

const (
	robotLevel      = "{robot}"
	maxListedTopics = 20
)

// topicSet holds the sorted topics of a bag.
type topicSet []string

func (t topicSet) String() string {
	if len(t) > maxListedTopics {
		return fmt.Sprintf("%s and %d more", t[:maxListedTopics], len(t)-maxListedTopics)
	}
	return strings.Join(t, ", ")
}

func splitLevels(topic string) []string { return strings.Split(strings.TrimPrefix(topic, "/"), "/") }

// listMatches returns the topics that pattern names. A leading slash is optional, and {robot} stands for any one level.
func (t topicSet) listMatches(pattern string) topicSet {
	if slices.Contains(t, pattern) {
		return topicSet{pattern}
	}
	return slices.DeleteFunc(slices.Clone(t), func(topic string) bool {
		return !slices.EqualFunc(splitLevels(pattern), splitLevels(topic), func(a, b string) bool { return a == b || a == robotLevel })
	})
}

// findTopic returns the topic that pattern names, with robot in place of {robot} unless it is empty. A robot's own bag has no
// name in its topics, so if there is no match, the levels after {robot} are tried alone.
func (t topicSet) findTopic(pattern, robot string) (string, error) {
	_, localTopic, hasRobot := strings.Cut(pattern, robotLevel)
	if robot != "" {
		pattern = strings.Replace(pattern, robotLevel, robot, 1)
	}
	matches := t.listMatches(pattern)
	if len(matches) == 0 && hasRobot && robot == "" {
		matches = t.listMatches(localTopic)
	}
	switch {
	case len(matches) > 1:
		return "", fmt.Errorf("the topic %s matches %s: choose one with --robot NAME", pattern, matches)
	case len(matches) == 1:
		return matches[0], nil
	case len(t) == 0:
		return "", fmt.Errorf("there is no topic %q: the bag has no topics", pattern)
	}
	return "", fmt.Errorf("there is no topic %q (the nearest: %s)", pattern, strings.Join(mapping.FindNearest(pattern, t), ", "))
}

// cutTopic splits text into the longest topic that it starts with and the path after it. ok is false if there is no such topic.
func (t topicSet) cutTopic(text string) (topic, path string, ok bool) {
	for _, candidate := range t {
		rest, hasPrefix := strings.CutPrefix(strings.TrimPrefix(text, "/"), strings.TrimPrefix(candidate, "/"))
		if hasPrefix && (rest == "" || strings.ContainsAny(rest[:1], "./:[")) && (!ok || len(candidate) > len(topic)) {
			topic, path, ok = candidate, "."+strings.ReplaceAll(strings.TrimPrefix(rest, ":"), "/", "."), true
		}
	}
	if trimmed := strings.TrimLeft(path, "."); trimmed != "" {
		path = trimmed
	}
	return topic, path, ok
}

// resolveReadings returns the readings of selection, each with a topic of t. One with no facts has them under their own names.
// robot is the level that {robot} stands for, if any.
func (t topicSet) resolveReadings(selection Selection) (readings []mapping.Reading, robot string, err error) {
	readings, fields := selection.mergeFields()
	robot = selection.Robot
	for i, reading := range readings {
		readings[i].Topic, err = t.findTopic(reading.Topic, robot)
		if err != nil {
			return nil, "", err
		}
		// The first topic with {robot} decides the robot, so that the others cannot be those of another.
		patternLevels, levels := splitLevels(reading.Topic), splitLevels(readings[i].Topic)
		if index := slices.Index(patternLevels, robotLevel); index >= 0 && len(levels) == len(patternLevels) {
			robot = levels[index]
		}
	}
	var named topicSet
	for _, pattern := range selection.Topics {
		topic, err := t.findTopic(pattern, robot)
		if err != nil {
			return nil, "", err
		}
		named = append(named, topic)
	}
	if len(named) == 0 && len(readings) == 0 && len(t) == 1 {
		named = t
	}
	fieldReadings, err := t.groupFields(fields, named)
	readings = append(readings, fieldReadings...)
	for _, topic := range named {
		readings = append(readings, mapping.Reading{Topic: topic})
	}
	return readings, robot, err
}

// groupFields returns a reading for each topic that the paths of fields start with. A path with no topic belongs to the only one in named.
func (t topicSet) groupFields(fields mapping.Fields, named topicSet) (readings []mapping.Reading, err error) {
	topicsByName, fieldsByTopic := map[string]string{}, map[string]mapping.Fields{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field := fields[name]
		text := field.GetPath().String()
		listName, _, isItem := strings.Cut(name, ".")
		topic, pathText, hasTopic := t.cutTopic(text)
		switch {
		case isItem && topicsByName[listName] != "":
			topic = topicsByName[listName]
		case len(named) == 1 && (isItem || !hasTopic || text[0] != '/'):
			topic = named[0]
		case isItem:
			return nil, fmt.Errorf("--field %s needs the list's own path too, as in --field %s=/TOPIC/PATH", name, listName)
		case !hasTopic:
			return nil, fmt.Errorf("--field %s=%s names no topic: start its path with one, or pass --topic. The topics are %s", name, text, t)
		default:
			path, err := mapping.ParsePath(pathText)
			if err != nil {
				return nil, err
			}
			field = field.WithPath(path)
		}
		if fieldsByTopic[topic] == nil {
			fieldsByTopic[topic] = mapping.Fields{}
			readings = append(readings, mapping.Reading{Topic: topic, Facts: fieldsByTopic[topic]})
		}
		topicsByName[name], fieldsByTopic[topic][name] = topic, field
	}
	return readings, nil
}
