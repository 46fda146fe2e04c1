package mqtt

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/internal/fleetapi"
)

// Config is the part of a mapping file that is the same for every dialect. docs/mqtt.md describes each key.
type Config struct {
	PolicyFile     string   `toml:"policy"`
	Tick           Duration `toml:"tick"`
	Silence        Duration `toml:"silence"`
	Prefix         string   `toml:"prefix"`
	Robots         []string `toml:"robots"`
	MaxRobots      int      `toml:"max_robots"`
	StateDirectory string   `toml:"state"`
	MemoryFile     string   `toml:"memory"`
	MetricsAddress string   `toml:"metrics"`

	Groups      map[string][]string `toml:"groups"`
	Supervisors []string            `toml:"supervisors"`
	Position    PositionConfig      `toml:"position"`

	Seed        *uint64                   `toml:"seed"`
	Params      map[string]any            `toml:"params"`
	RobotParams map[string]map[string]any `toml:"robot_params"`

	Broker     BrokerConfig    `toml:"broker"`
	Recordings RecordingConfig `toml:"recordings"`

	// Share is the partition of the fleet that this process serves.
	Share Share `toml:"-"`
	// InitialOrders are given to each robot when the process adds it.
	InitialOrders []string `toml:"-"`
	// DiscardedState names the saved history that a changed policy may drop or restart, or is "all".
	DiscardedState []string `toml:"-"`
}

// RecordingConfig is the [recordings] table of a mapping file.
type RecordingConfig struct {
	Directory string  `toml:"folder"`
	MaxMB     float64 `toml:"max_mb"`
	KeepCount int     `toml:"keep"`
}

const (
	maxDuration      = 24 * time.Hour
	defaultMaxRobots = 4096
)

// Duration is a positive duration with its unit, such as "100ms".
type Duration struct{ time.Duration }

// UnmarshalText parses a duration from 1 ms to maxDuration.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	d.Duration, err = time.ParseDuration(strings.ReplaceAll(string(text), " ", ""))
	if err != nil || d.Duration < time.Millisecond || d.Duration > maxDuration {
		return fmt.Errorf(`%.40q is not a duration from 1ms to 24h: write it with its unit, as in "100ms" or "2s"`, text)
	}
	return nil
}

// OrDefault returns d, or defaultValue if d is not set.
func (d Duration) OrDefault(defaultValue time.Duration) time.Duration {
	return cmp.Or(d.Duration, defaultValue)
}

// ResolvePaths resolves the relative paths of c against the directory of mappingPath, and sets the default StateDirectory.
func (c *Config) ResolvePaths(mappingPath string) {
	c.StateDirectory = cmp.Or(c.StateDirectory, strings.TrimSuffix(filepath.Base(mappingPath), filepath.Ext(mappingPath))+".state")
	broker := &c.Broker
	for _, path := range []*string{&c.PolicyFile, &c.StateDirectory, &c.MemoryFile, &c.Recordings.Directory, &broker.PasswordFile, &broker.CAFile, &broker.CertFile, &broker.KeyFile} {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(filepath.Dir(mappingPath), *path)
		}
	}
}

func (c *Config) applyDefaults() {
	c.Tick.Duration = c.Tick.OrDefault(100 * time.Millisecond)
	c.Prefix, c.MaxRobots = cmp.Or(c.Prefix, fleetapi.DefaultPrefix), cmp.Or(c.MaxRobots, max(defaultMaxRobots, len(c.Robots)))
	if c.Groups == nil {
		c.Groups = map[string][]string{}
	}
	c.Seed = cmp.Or(c.Seed, new(uint64(1)))
	c.Share = cmp.Or(c.Share, Share{1, 1})
	c.Recordings.Directory = cmp.Or(c.Recordings.Directory, filepath.Join(c.StateDirectory, "recordings"))
	c.Recordings.MaxMB = cmp.Or(c.Recordings.MaxMB, 16)
}

// validate checks the settings that do not depend on the policy.
func (c *Config) validate() (err error) {
	if robotsErr := c.validateRobots(); robotsErr != nil {
		err = fmt.Errorf("robots: %w", robotsErr)
	}
	err = errors.Join(err, c.validateGroups())
	if _, port, _ := net.SplitHostPort(c.MetricsAddress); !isPort(port) && c.MetricsAddress != "" && c.MetricsAddress != "off" {
		err = errors.Join(err, fmt.Errorf(`metrics is an address such as ":9500", or "off", and not %q`, c.MetricsAddress))
	}
	switch {
	case c.StateDirectory == "":
		return errors.New("state must name a directory")
	case c.MaxRobots < 0 || c.Recordings.KeepCount < 0 || !(c.Recordings.MaxMB > 0):
		return errors.New("max_robots, recordings.keep and recordings.max_mb cannot be negative")
	case c.Silence.Duration != 0 && c.Silence.Duration < 2*c.Tick.Duration:
		return fmt.Errorf("silence (%v) must be at least two ticks (%v each)", c.Silence, c.Tick)
	case strings.Contains(c.Prefix, robotLevel) || c.getTopic(fleetapi.OrdersTopic).validate() != nil:
		return fmt.Errorf("prefix %q must be a topic prefix, with no wildcard", c.Prefix)
	}
	return err
}

// validateRobots verifies that each listed robot can be served.
func (c *Config) validateRobots() error {
	namesByLowerCase, shareSize := map[string]string{}, 0
	for _, name := range c.Robots {
		if err := c.validateRobotName(name); err != nil {
			return err
		}
		other, isDuplicate := namesByLowerCase[strings.ToLower(name)]
		if isDuplicate && other != name {
			return fmt.Errorf("%q and %q differ only in letter case", other, name)
		}
		namesByLowerCase[strings.ToLower(name)] = name
		if !isDuplicate && c.Share.Contains(name) {
			shareSize++
		}
	}
	if shareSize > c.MaxRobots {
		return fmt.Errorf("there are %d, and max_robots is %d", shareSize, c.MaxRobots)
	}
	return nil
}

// allowsRobot reports whether Robots is empty or contains robotName.
func (c *Config) allowsRobot(robotName string) bool {
	return len(c.Robots) == 0 || slices.Contains(c.Robots, robotName)
}

// getTopic returns the topic PREFIX/kind/{robot}.
func (c *Config) getTopic(kind fleetapi.Kind) Topic {
	return Topic(fleetapi.FormatTopic(c.Prefix, kind, robotLevel))
}
