package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/actuators/mappingfile"
	"github.com/bridle/bridle/internal/mapping"
	"github.com/bridle/bridle/internal/telemetry"
)

// mappingFlags tell which values to read from recorded data.
type mappingFlags struct {
	mappingPath, robot, time string
	fields, topics           []string
}

func (f *mappingFlags) addTopicFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.topics, "topic", nil, "read the topic `NAME` of a bag (repeatable)")
	registerFlagCompletions(cmd, "topic")
}

func (f *mappingFlags) addTimeFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.time, "time", "", "sample rows to ticks by the time in `COLUMN`, which may be a path")
	registerFlagCompletions(cmd, "time")
}

func (f *mappingFlags) addMappingFlags(cmd *cobra.Command) {
	f.addTopicFlag(cmd)
	cmd.Flags().StringVar(&f.mappingPath, "mapping", "", "read the paths in the [[readings]] tables of `FILE`, as serve does")
	cmd.Flags().StringArrayVar(&f.fields, "field", nil, "read `NAME=PATH`, as in x=pose.x, heading=yaw(pose.orientation) or 'battery=level*100' (repeatable)")
	cmd.Flags().StringVar(&f.robot, "robot", "", "the robot's `NAME` in the mapping file, and for {robot} in a bag's topics")
	cobra.CheckErr(cmd.MarkFlagFilename("mapping", "toml"))
	registerFlagCompletions(cmd, "field")
	registerFlagCompletions(cmd, "robot")
}

// parseSelection returns the flags' selection, and the contents of the mapping file if there is one.
func (f *mappingFlags) parseSelection() (selection telemetry.Selection, file mappingfile.Readings, err error) {
	selection = telemetry.Selection{Fields: mapping.Fields{}, Topics: f.topics, Robot: f.robot}
	for _, assignment := range f.fields {
		name, text, hasPath := strings.Cut(assignment, "=")
		name = strings.TrimSpace(name)
		if _, isRepeated := selection.Fields[name]; isRepeated {
			return selection, file, usagef("--field gives %s twice", name)
		} else if !hasPath || name == "" {
			return selection, file, usagef("--field takes NAME=PATH, as in x=pose.x, not %q", assignment)
		}
		selection.Fields[name], err = mapping.ParseField(text)
		if err != nil {
			return selection, file, usagef("--field %s: %v", name, err)
		}
	}
	if f.time != "" {
		field, err := mapping.ParseField(f.time)
		if err != nil {
			return selection, file, usagef("--time: %v", err)
		}
		selection.Time = &field
	}
	if f.mappingPath != "" {
		file, err = mappingfile.LoadReadings(f.mappingPath)
		selection.Readings = file.Readings
	}
	return selection, file, err
}

// nameOrigin starts each line of err, which is about the selection, with where that was written.
func (f *mappingFlags) nameOrigin(err error) error {
	origin := f.mappingPath
	if origin == "" {
		return usagef("%s", strings.ReplaceAll(err.Error(), "facts: ", "--field: "))
	} else if len(f.fields) > 0 {
		origin += " with --field"
	}
	return fmt.Errorf("%s: %s", origin, strings.ReplaceAll(err.Error(), "\n", "\n"+origin+": "))
}
