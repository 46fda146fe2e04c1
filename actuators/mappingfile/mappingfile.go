// Package mappingfile builds a fleet from the mapping file of "bridle serve". See docs/mqtt.md.
package mappingfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"
	"time"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/actuators/vda5050"
	"github.com/bridle/bridle/internal/mapping"
	"github.com/bridle/bridle/internal/policyfile"
	"github.com/bridle/bridle/runtime"
)

// Overrides holds the settings that come from the command line. An empty one keeps the file's value.
type Overrides struct {
	BrokerURL, StateDirectory, RecordingDirectory, MemoryFile, MetricsAddress string
	Share                                                                     mqtt.Share
	InitialOrders, DiscardedState                                             []string
	Seed                                                                      *uint64
	// Params replaces values of the file's [params], and not those of single robots.
	Params map[string]string
}

// fileContents holds every key of a mapping file.
type fileContents struct {
	mqtt.Config
	mqtt.Mapping
	VDA5050 *vda5050.Config `toml:"vda5050"`
}

// LoadFleet reads the mapping file at path and its policy, and returns the validated fleet, which logs to log.
func LoadFleet(path string, overrides Overrides, log *slog.Logger) (*mqtt.Fleet, error) {
	contents, policy, err := loadFile(path, overrides)
	if err != nil {
		return nil, err
	}
	fleet, err := contents.newFleet(policy, log)
	if err != nil {
		return nil, errors.New(path + ": " + strings.ReplaceAll(err.Error(), "\n", "\n"+path+": "))
	}
	return fleet, nil
}

// Readings is the part of a mapping file that applies to recorded data. A duration that the file omits is zero.
type Readings struct {
	Readings                   []mapping.Reading
	TickPeriod, SilenceTimeout time.Duration
	// Seed is nil if the file omits it.
	Seed *uint64

	config mqtt.Config
}

// SelectRobot returns the name of the robot whose data is read, and the text of each of its params. The name is robotName,
// or else that of the only robot that is listed, or else empty.
func (r Readings) SelectRobot(robotName string) (name string, params map[string]string) {
	if robotName == "" && len(r.config.Robots) == 1 {
		robotName = r.config.Robots[0]
	}
	params = map[string]string{}
	for _, values := range []map[string]any{r.config.Params, r.config.RobotParams[robotName]} {
		for paramName, value := range values {
			params[paramName] = fmt.Sprint(value)
		}
	}
	return robotName, params
}

// LoadReadings reads the part of the mapping file at path that applies to recorded data. It checks the spelling of the other keys,
// and ignores their values.
func LoadReadings(path string) (Readings, error) {
	var contents fileContents
	if err := mqtt.DecodeFile(path, &contents); err != nil {
		return Readings{}, err
	}
	if len(contents.Readings) == 0 {
		return Readings{}, fmt.Errorf(`%s has no [[readings]] table, such as one with topic = "/odom" and facts = { x = "pose.x" }`, path)
	}
	return Readings{contents.ListReadings(), contents.Tick.Duration, contents.Silence.Duration, contents.Seed, contents.Config}, nil
}

func (o Overrides) applyTo(config *mqtt.Config) {
	config.Broker.URL = cmp.Or(o.BrokerURL, config.Broker.URL)
	config.StateDirectory = cmp.Or(o.StateDirectory, config.StateDirectory)
	config.Recordings.Directory = cmp.Or(o.RecordingDirectory, config.Recordings.Directory)
	config.MemoryFile = cmp.Or(o.MemoryFile, config.MemoryFile)
	config.MetricsAddress = cmp.Or(o.MetricsAddress, config.MetricsAddress)
	config.Seed = cmp.Or(o.Seed, config.Seed)
	if config.Params == nil {
		config.Params = map[string]any{}
	}
	for name, value := range o.Params {
		config.Params[name] = value
	}
	config.Share, config.InitialOrders, config.DiscardedState = o.Share, o.InitialOrders, o.DiscardedState
}

func (c *fileContents) newFleet(policy *runtime.Policy, log *slog.Logger) (*mqtt.Fleet, error) {
	newDialect := c.NewDialect
	if c.VDA5050 != nil {
		if c.Readings != nil || c.Commands != nil || c.Actions != nil {
			return nil, errors.New("with [vda5050] the standard sets the topics: remove readings, commands and actions")
		}
		newDialect = c.VDA5050.NewDialect
	}
	dialect, err := newDialect(policy)
	if err != nil {
		return nil, err
	}
	return mqtt.New(c.Config, policy, dialect, log)
}

// LoadConfig returns the settings and the policy of the mapping file at path, for a client of its fleet. It applies no defaults.
func LoadConfig(path string, overrides Overrides) (mqtt.Config, *runtime.Policy, error) {
	contents, policy, err := loadFile(path, overrides)
	if err != nil {
		return mqtt.Config{}, nil, err
	}
	return contents.Config, policy, nil
}

func loadFile(path string, overrides Overrides) (*fileContents, *runtime.Policy, error) {
	var contents fileContents
	if err := mqtt.DecodeFile(path, &contents); err != nil {
		return nil, nil, err
	}
	if contents.PolicyFile == "" {
		return nil, nil, fmt.Errorf(`%s names no policy: start it with a line such as policy = "robot.bridle"`, path)
	}
	contents.ResolvePaths(path)
	overrides.applyTo(&contents.Config)
	policy, err := policyfile.Load(contents.PolicyFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("%s: policy: %w (the path is relative to the mapping file's directory)", path, err)
	}
	if err != nil {
		return nil, nil, err
	}
	return &contents, policy, nil
}
