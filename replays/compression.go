package replays

import (
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/runtime"
)

// A payload above smallPayloadSize is at most maxCompressionRatio times its stored size, which bounds a reader's memory.
const (
	smallPayloadSize    = 256 << 10
	maxCompressionRatio = 64
)

var (
	getCompressor = sync.OnceValue(func() *zstd.Encoder {
		return runtime.Must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithLowerEncoderMem(true), zstd.WithWindowSize(1<<20)))
	})
	getDecompressor = sync.OnceValue(func() *zstd.Decoder {
		return runtime.Must(zstd.NewReader(nil, zstd.WithDecoderMaxMemory(MaxFrame), zstd.WithDecodeAllCapLimit(true)))
	})
)

// compressPayload returns payload as it is stored: zstd inside a msgpack byte string.
func compressPayload(payload []byte) []byte {
	compressed := getCompressor().EncodeAll(payload, []byte{})
	if len(payload) > getMaxPayloadSize(compressed) {
		padding := zstd.Header{Skippable: true, SkippableSize: uint32(len(payload)/maxCompressionRatio - len(compressed))}
		compressed = append(runtime.Must(padding.AppendTo(compressed)), make([]byte, padding.SkippableSize)...)
	}
	return stored.Marshal(compressed)
}

func getMaxPayloadSize(compressed []byte) int {
	return max(min(len(compressed), MaxFrame/maxCompressionRatio)*maxCompressionRatio, smallPayloadSize)
}

// decompressPayload is the inverse of compressPayload. It reuses the storage of buffer.
func decompressPayload(data, buffer []byte) ([]byte, error) {
	var compressed []byte
	if err := stored.Unmarshal(data, &compressed); err != nil || len(compressed) == 0 {
		return buffer[:0], err
	}
	var header zstd.Header
	if err := header.Decode(compressed); err != nil {
		return nil, err
	}
	if header.FrameContentSize > uint64(getMaxPayloadSize(compressed)) {
		return nil, fmt.Errorf("a frame of %d bytes specifies an uncompressed size of %d", len(compressed), header.FrameContentSize)
	}
	// zstd may omit a content size below 256. The decoder fails when it exceeds the buffer's capacity.
	const maxOmittedSize = 256
	return getDecompressor().DecodeAll(compressed, slices.Grow(buffer[:0], int(header.FrameContentSize)+maxOmittedSize))
}
