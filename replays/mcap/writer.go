package mcap

import (
	"bufio"
	"io"
	"strings"

	"github.com/foxglove/mcap/go/mcap"
)

const chunkSize = 1 << 20

// channelID identifies a channel and its schema in the file.
type channelID = uint16

// fileWriter writes an indexed MCAP file sequentially, so the output may be a pipe.
// After the first error, which err holds, it writes nothing.
type fileWriter struct {
	out          *bufio.Writer
	writer       *mcap.Writer
	options      *mcap.WriterOptions
	channelCount int
	pending      mcap.Message // the newest message, which is not yet written; ChannelID is 0 before the first
	startTime    uint64       // of the earliest message
	err          error
}

func newFileWriter(out io.Writer) (*fileWriter, error) {
	buffered := bufio.NewWriter(out)
	options := &mcap.WriterOptions{IncludeCRC: true, Chunked: true, ChunkSize: chunkSize, Compression: mcap.CompressionZSTD, OverrideLibrary: true}
	writer, err := mcap.NewWriter(buffered, options)
	if err != nil {
		return nil, err
	}
	return &fileWriter{out: buffered, writer: writer, options: options}, writer.WriteHeader(&mcap.Header{Library: libraryName})
}

// addChannel adds a channel of JSON messages with its own schema. A file has at most 65,535 channels.
func (f *fileWriter) addChannel(topic, schemaName string, schema []byte) channelID {
	f.channelCount++
	id := channelID(f.channelCount)
	f.writer.Statistics.ChannelMessageCounts[id] = 0 // so that the statistics list a channel with no messages
	if f.err == nil {
		f.err = f.writer.WriteSchema(&mcap.Schema{ID: id, Name: schemaName, Encoding: "jsonschema", Data: schema})
	}
	if f.err == nil {
		f.err = f.writer.WriteChannel(&mcap.Channel{ID: id, SchemaID: id, Topic: topic, MessageEncoding: "json"})
	}
	return id
}

func (f *fileWriter) addTextAttachment(logTime uint64, name, text string) {
	if f.err == nil {
		f.err = f.writer.WriteAttachment(&mcap.Attachment{
			LogTime: logTime, Name: name, MediaType: "text/plain", DataSize: uint64(len(text)), Data: strings.NewReader(text),
		})
	}
}

func (f *fileWriter) addMessage(channel channelID, logTime uint64, data []byte) {
	if f.pending.ChannelID == 0 || logTime < f.startTime {
		f.startTime = logTime
	}
	f.writePending()
	f.pending = mcap.Message{
		ChannelID: channel, Sequence: uint32(f.writer.Statistics.ChannelMessageCounts[channel]),
		LogTime: logTime, PublishTime: logTime, Data: append(f.pending.Data[:0], data...),
	}
}

func (f *fileWriter) writePending() {
	if f.err == nil && f.pending.ChannelID != 0 {
		f.err = f.writer.WriteMessage(&f.pending)
	}
}

// close writes the last chunk and the summary.
func (f *fileWriter) close() error {
	// On each chunk, mcap.Writer treats a start time of 0 as unset and overwrites it. A ChunkSize of 0 makes the last message
	// end the last chunk, so that the statistics can be corrected before Close writes them.
	f.options.ChunkSize = 0
	f.writePending()
	f.writer.Statistics.MessageStartTime = f.startTime
	if f.err != nil {
		return f.err
	}
	if err := f.writer.Close(); err != nil {
		return err
	}
	return f.out.Flush()
}
