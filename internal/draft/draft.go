// Package draft derives the facts of a new policy, and their mapping, from recorded data.
package draft

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/bag"
	"github.com/bridle/bridle/internal/mapping"
	"github.com/bridle/bridle/internal/sheet"
	"github.com/bridle/bridle/internal/telemetry"
	"github.com/bridle/bridle/internal/wire"
)

// The names of the drafted files.
const (
	PolicyName  = "rover.bridle"
	MappingName = "mapping.toml"
)

// Draft is a policy and its mapping file.
type Draft struct {
	Policy, Mapping []byte
	// TimePath is the path that gives the rows of a text their times, if one was found.
	TimePath string
}

// survey holds the observations of one source.
type survey struct {
	// topics has a member for each topic. A text has the one topic "".
	topics observation
	// isTimed is set if times are nanoseconds. Otherwise they count rows.
	isTimed  bool
	timePath string
	rowCount int64
	// isUnordered is set if a record's time is before the previous one's.
	isUnordered bool
}

// Build drafts from the bag or the text file at path. options.Topics restricts a bag, and options.Time gives the times of a text.
func Build(path string, options telemetry.Options) (draft Draft, err error) {
	var observed *survey
	switch isBag := bag.IsBag(path); {
	case isBag && options.Time != nil:
		return draft, errors.New("--time is for text: a bag ticks on its log time")
	case isBag:
		observed, err = surveyBag(path, options)
	case len(options.Topics) > 0:
		return draft, fmt.Errorf("%s is not a bag, so it has no topics", path)
	default:
		observed, err = surveyText(path, options)
	}
	if err != nil {
		return draft, err
	}
	facts, omittedPaths := observed.listFacts(options.Warn)
	if len(facts) == 0 {
		return draft, fmt.Errorf("%s has no number, boolean or short set of texts from which to draft a fact", path)
	}
	draft.Policy, err = formatPolicy(facts, omittedPaths, observed.isTimed)
	draft.Mapping, draft.TimePath = formatMapping(facts), observed.timePath
	return draft, err
}

// bulkTypes lists the message types that are not drafted unless their topic is named: pixels, logs and transforms.
var bulkTypes = []string{"Image", "CompressedImage", "PointCloud2", "OccupancyGrid", "CameraInfo", "Log", "ParameterEvent", "TFMessage", "WriteSplitEvent", "Clock"}

func surveyBag(path string, options telemetry.Options) (*survey, error) {
	opened, err := bag.Open(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close() //nolint:errcheck // it is only read
	s, isNamed := &survey{isTimed: true}, len(options.Topics) > 0
	var skippedTopics []string
	for _, channel := range opened.Channels {
		schema, err := telemetry.ParseSchema(channel)
		var example wire.Document
		if schema != nil && err == nil && example.Parse(schema.BuildExample()) == nil {
			s.topics.getMember(channel.Topic).markFloats(&example, 0)
		}
		isBulk := channel.Schema != nil && slices.Contains(bulkTypes, channel.Schema.Name[strings.LastIndexAny(channel.Schema.Name, "/.")+1:])
		switch {
		case isNamed || slices.Contains(options.Topics, channel.Topic) || slices.Contains(skippedTopics, channel.Topic):
		case err != nil:
			options.Warn(fmt.Sprintf("the topic %s is not drafted: %v", channel.Topic, err))
			skippedTopics = append(skippedTopics, channel.Topic)
		case isBulk:
			options.Warn(fmt.Sprintf("the topic %s, of the type %s, is drafted only if --topic names it", channel.Topic, channel.Schema.Name))
			skippedTopics = append(skippedTopics, channel.Topic)
		default:
			options.Topics = append(options.Topics, channel.Topic)
		}
	}
	if len(options.Topics) == 0 {
		return nil, errors.New(strings.Join(append([]string{path + " has no topic to draft from"}, opened.Warnings...), ": "))
	}
	source, err := telemetry.NewBagSource(opened, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	defer source.Close() //nolint:errcheck // it is only read
	return s, s.observeRecords(source, nil, 0, options.Warn)
}

// rowName is the name under which a whole row of a text is mapped.
const rowName = "row"

// observeRecords adds the records of source, or the first maxRows if that is not zero. It skips unreadable ones, with one warning,
// unless all are.
func (s *survey) observeRecords(source telemetry.Source, style *sheet.Style, maxRows int64, warn func(string)) error {
	r := observer{style: style}
	var row wire.Document
	var firstErr error
	for maxRows == 0 || s.rowCount < maxRows {
		record, err := source.ReadRecord()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if record.Err != nil {
			firstErr = cmp.Or(firstErr, record.Err)
			continue
		}
		s.rowCount++
		r.document = record.Document
		if s.isTimed {
			s.isUnordered = s.isUnordered || s.rowCount > 1 && record.Time < r.time
			r.time = record.Time
		} else {
			r.time = s.rowCount
		}
		if r.document == nil && row.Parse(record.GetValue(rowName)) == nil {
			r.document = &row
		}
		if r.document != nil {
			r.observeValue(s.topics.getMember(record.Topic), 0, 0)
		}
		if r.err != nil {
			return fmt.Errorf("%s: %w", source.GetLocation(), r.err)
		}
	}
	if firstErr == nil || s.rowCount == 0 {
		return firstErr
	}
	warn(firstErr.Error() + "; unreadable records are skipped")
	return nil
}

func surveyText(path string, options telemetry.Options) (*survey, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it is only read
	info, err := file.Stat()
	if err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is neither a regular file nor a directory of MCAP files", path)
	}
	s, err := surveyRows(func() io.Reader { return io.NewSectionReader(file, 0, info.Size()) }, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// surveyRows observes the text that each call of reopen reads from its start. It first finds the header and the path of the times.
func surveyRows(reopen func() io.Reader, options telemetry.Options) (*survey, error) {
	const sampleRows = 100
	options.Fields = mapping.Fields{rowName: {Path: mapping.NewPath(".")}}
	ignoreWarning := func(string) {}
	probe := telemetry.NewTextSource(reopen(), telemetry.Options{Selection: telemetry.Selection{Fields: options.Fields}, Format: options.Format, Warn: ignoreWarning})
	_, _ = probe.ReadRecord() // an error recurs below
	var style *sheet.Style
	if probe.GetDelimiter() != 0 {
		rows, err := sheet.Open(reopen(), nil)
		if err != nil {
			return nil, err
		}
		options.HeaderLine, options.Delimiter = rows.Line, rows.Delimiter
		style = new(telemetry.GetStyle(rows.Delimiter, options.Decimal))
	}
	observe := func(maxRows int64, warn func(string)) (*survey, error) {
		s := &survey{isTimed: options.Time != nil}
		if s.isTimed {
			s.timePath = options.Time.GetPath().String()
		}
		return s, s.observeRecords(telemetry.NewTextSource(reopen(), options), style, maxRows, warn)
	}
	if options.Time == nil {
		sample, err := observe(sampleRows, ignoreWarning)
		if err != nil {
			return nil, err
		}
		if timePath := findTimePath(sample.topics.getMember("")); timePath != "" {
			options.Time = &mapping.Field{Path: mapping.NewPath(timePath)}
			if sample, err := observe(sampleRows, ignoreWarning); wire.IsRecoverable(err) || sample.isUnordered {
				options.Warn(timePath + " is not used as the rows' time, because its values are not times in rising order")
				options.Time = nil
			}
		}
	}
	return observe(0, options.Warn)
}

// timeKeys lists the usual names of a row's time, the most specific first.
var timeKeys = []string{"__time", "%time", "timestamp", "time", "stamp", "datetime", "time_s", "time_ms", "time_us", "time_ns", "timestamp_ms", "timestamp_us", "timestamp_ns", "ts", "t"}

// timeUnitPattern matches the unit in a name such as "Time (ms)".
var timeUnitPattern = regexp.MustCompile(`(?i) *[(\[]([mnuµ]?s|sec|seconds|utc)[)\]]$`)

// findTimePath returns the path of the member of root or of its header that has a time's name, and is in most rows, or "".
func findTimePath(root *observation) string {
	for _, parentPath := range []string{"", "header"} {
		parent := root
		if parentPath != "" {
			parent = cmp.Or(root.members[parentPath], &observation{})
		}
		for _, timeKey := range timeKeys {
			for _, key := range parent.keys {
				if strings.EqualFold(timeUnitPattern.ReplaceAllString(key, ""), timeKey) && 2*parent.members[key].count > root.count && parent.members[key].kinds&(boolKind|arrayKind) == 0 {
					return mapping.AppendKey(parentPath, key)
				}
			}
		}
	}
	return ""
}
