package bag

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foxglove/mcap/go/mcap"

	"github.com/bridle/bridle/internal/allocated"
	"github.com/bridle/bridle/internal/bagtest"
)

var layouts = map[string]mcap.WriterOptions{
	"unchunked":  {},
	"plain":      {Chunked: true, ChunkSize: 200},
	"checksum":   {Chunked: true, ChunkSize: 200, IncludeCRC: true},
	"zstd":       {Chunked: true, ChunkSize: 200, IncludeCRC: true, Compression: mcap.CompressionZSTD},
	"lz4":        {Chunked: true, ChunkSize: 200, IncludeCRC: true, Compression: mcap.CompressionLZ4},
	"no indexes": {Chunked: true, ChunkSize: 200, SkipMessageIndexing: true, SkipChunkIndex: true, SkipRepeatedChannelInfos: true, SkipRepeatedSchemas: true},
}

// listMessages returns the messages of b that are not on the topic /skipped.
func listMessages(b *Bag) (messages []bagtest.Message, err error) {
	isSelected := map[*Channel]bool{}
	for _, channel := range b.Channels {
		isSelected[channel] = channel.Topic != "/skipped"
	}
	reader := b.ReadMessages(isSelected)
	defer reader.Close()
	for {
		message, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return messages, nil
		} else if err != nil {
			return messages, err
		}
		messages = append(messages, bagtest.Message{Topic: message.Channel.Topic, Time: time.Duration(message.LogTime), JSON: string(message.Data)})
	}
}

func readBytes(data []byte) (messages []bagtest.Message, warnings []string, err error) {
	b := &Bag{}
	if err := b.addFile("test.mcap", bytes.NewReader(data), int64(len(data))); err != nil {
		return nil, nil, err
	}
	messages, err = listMessages(b)
	return messages, b.Warnings, err
}

func createMessages(count int) (messages []bagtest.Message) {
	for i := range count {
		messages = append(messages, bagtest.Message{Topic: fmt.Sprint("/topic", i%2), Time: time.Duration(i + 1), JSON: fmt.Sprint(i)})
	}
	return messages
}

func TestMessagesComeInTheOrderOfTheirLogTimes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var written []bagtest.Message
	for i := range 500 {
		topic := []string{"/a", "/b", "/skipped"}[max(rng.IntN(3), i/50%3)]
		written = append(written, bagtest.Message{Topic: topic, Time: time.Duration(1 + i/4 + rng.IntN(30)), JSON: fmt.Sprint(i)})
	}
	expected := slices.DeleteFunc(slices.Clone(written), func(m bagtest.Message) bool { return m.Topic == "/skipped" })
	slices.SortStableFunc(expected, func(a, b bagtest.Message) int { return cmp.Compare(a.Time, b.Time) })
	for name, options := range layouts {
		actual, warnings, err := readBytes(bagtest.Encode(t, options, written...))
		if err != nil || warnings != nil || !slices.Equal(actual, expected) {
			t.Errorf("%s gives %d of %d messages, %v, %v", name, len(actual), len(expected), warnings, err)
		}
	}
}

func TestATruncatedFileGivesAPrefixAndAWarning(t *testing.T) {
	written := createMessages(12)
	for name, options := range layouts {
		data, previousCount := bagtest.Encode(t, options, written...), 0
		for length := 0; length < len(data)-len(mcap.Magic); length += 3 {
			actual, warnings, err := readBytes(data[:length])
			if err != nil || len(warnings) != 1 || len(actual) < previousCount || !slices.Equal(actual, written[:len(actual)]) {
				t.Fatalf("%s, cut at %d, gives %v, %v, %v", name, length, actual, warnings, err)
			}
			previousCount = len(actual)
		}
		if previousCount != len(written) {
			t.Errorf("%s with no footer gives %d messages", name, previousCount)
		}
	}
}

func TestTheCompleteMessagesOfATruncatedChunkAreRead(t *testing.T) {
	written := createMessages(30000)
	for _, compression := range []mcap.CompressionFormat{mcap.CompressionNone, mcap.CompressionZSTD} {
		data := bagtest.Encode(t, mcap.WriterOptions{Chunked: true, ChunkSize: 8 << 20, IncludeCRC: true, SkipMessageIndexing: true, Compression: compression}, written...)
		actual, _, err := readBytes(data[:len(data)/2])
		if err != nil || len(actual) < len(written)/3 || !slices.Equal(actual, written[:len(actual)]) {
			t.Errorf("%q gives %d messages, %v", compression, len(actual), err)
		}
	}
}

func TestADirectoryIsReadAsOneBag(t *testing.T) {
	directory, written := t.TempDir(), createMessages(24)
	for i := range 12 {
		bagtest.WriteFile(t, directory, fmt.Sprintf("run_%d.mcap", i), bagtest.Encode(t, layouts["zstd"], written[2*i+1], written[2*i]))
	}
	requireMessages := func(expected []bagtest.Message) {
		t.Helper()
		b, err := Open(directory)
		if err != nil || !IsBag(directory) {
			t.Fatal(err)
		}
		if actual, err := listMessages(b); cmp.Or(err, b.Close()) != nil || !slices.Equal(actual, expected) {
			t.Errorf("got %v, %v", actual, err)
		}
	}
	requireMessages(written)
	const metadata = "rosbag2_bagfile_information:\r\n  relative_file_paths:\r\n    - run_0.mcap\r\n    - run/run_1.mcap\r\n"
	bagtest.WriteFile(t, directory, metadataName, []byte(metadata))
	requireMessages(written[:4])
	bagtest.WriteFile(t, directory, metadataName, []byte(metadata+"    - lost.mcap\n"))
	if _, err := Open(directory); !strings.Contains(fmt.Sprint(err), "lost.mcap") {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestAnotherFormatGetsTheCommandThatConvertsIt(t *testing.T) {
	for _, test := range []struct{ name, content, expected string }{
		{"run.db3", sqliteSignature, "mcap convert"}, {"run.bag", "#ROSBAG V2.0\n", "ROS 1"}, {"run.mcap.zstd", zstdSignature, "zstd -d"}, {"run.mcap", "{}", "not an MCAP file"},
	} {
		directory := t.TempDir()
		for _, path := range []string{bagtest.WriteFile(t, directory, test.name, []byte(test.content)), directory} {
			if _, err := Open(path); !IsBag(path) || !strings.Contains(fmt.Sprint(err), test.expected) {
				t.Errorf("%s gives %v", path, err)
			}
		}
	}
}

func TestDamageIsRefusedWithLittleMemory(t *testing.T) {
	// The offsets are from the chunk's opcode.
	const recordLength, startTime, uncompressedSize, checksum, compressionLength = 1, 9, 25, 33, 37
	for _, name := range []string{"checksum", "zstd", "lz4"} {
		data := bagtest.Encode(t, layouts[name], createMessages(3)...)
		chunk := len(mcap.Magic) + recordHeaderSize + int(binary.LittleEndian.Uint64(data[len(mcap.Magic)+1:]))
		recordsLength := compressionLength + 4 + len(layouts[name].Compression)
		for _, offset := range []int{recordLength, startTime, uncompressedSize, checksum, compressionLength, recordsLength, recordsLength + 9} {
			for _, value := range []uint64{200 << 20, 1<<31 - 1, 1 << 40, 1<<64 - 1} {
				damaged := slices.Clone(data)
				binary.LittleEndian.PutUint64(damaged[chunk+offset:], value)
				allocated.AtMost(t, 16<<20, func() {
					if messages, _, err := readBytes(damaged); err == nil {
						t.Errorf("%s with %d at offset %d gives %v", name, value, offset, messages)
					}
				})
			}
		}
	}
}

func TestMemoryDoesNotGrowWithTheTopicsThatAreSkipped(t *testing.T) {
	var written []bagtest.Message
	image := strings.Repeat("0123456789abcdef", 16<<10)
	for _, message := range createMessages(200) {
		written = append(written, message, bagtest.Message{Topic: "/skipped", Time: message.Time, JSON: image})
	}
	for _, name := range []string{"plain", "checksum", "zstd"} {
		data := bagtest.Encode(t, layouts[name], written...)
		allocated.AtMost(t, len(image)*200/8, func() {
			if messages, _, err := readBytes(data); err != nil || len(messages) != 200 {
				t.Errorf("%s gives %d messages, %v", name, len(messages), err)
			}
		})
	}
}

func FuzzBag(f *testing.F) {
	for _, options := range layouts {
		f.Add(bagtest.Encode(f, options, createMessages(8)...))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		allocated.AtMost(t, 64<<20+2*maxCompressionRatio*len(data), func() {
			messages, _, _ := readBytes(data)
			if !slices.IsSortedFunc(messages, func(a, b bagtest.Message) int { return cmp.Compare(a.Time, b.Time) }) {
				t.Fatalf("the messages are out of order: %v", messages)
			}
		})
	})
}
