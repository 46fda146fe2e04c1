package lockstep

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/bridle/bridle/internal/allocated"
)

func TestOversizedReplyIsRejected(t *testing.T) {
	if _, err := readReply(bytes.NewReader(binary.LittleEndian.AppendUint32(nil, maxReplySize+1)), nil); !errors.Is(err, errReplyTooLarge) {
		t.Error(err)
	}
}

// FuzzPicture decodes prefix followed by zeroCount zero bytes as a picture reply.
func FuzzPicture(f *testing.F) {
	const bodySize = 256*3 + screenWidth*screenHeight
	for _, header := range [][3]uint32{{8 + bodySize, screenWidth, screenHeight},
		{8 + bodySize, screenHeight, screenWidth}, {8 + 256*3, 0, 1 << 31}, {maxReplySize}} {
		prefix, _ := binary.Append(nil, binary.LittleEndian, header)
		f.Add(prefix, uint16(bodySize))
	}
	f.Fuzz(func(t *testing.T, prefix []byte, zeroCount uint16) {
		stream := slices.Concat(prefix, make([]byte, zeroCount))
		allocated.AtMost(t, 1<<20+8*len(stream), func() {
			reply, err := readReply(bytes.NewReader(stream), nil)
			reader := WordReader{Remaining: reply}
			reader.readPicture(1)
			isComplete := err == nil && len(reply) == 8+bodySize && bytes.HasPrefix(reply, []byte{64, 1, 0, 0, 200, 0, 0, 0})
			if err := reader.CheckComplete("it"); (err == nil) != isComplete {
				t.Errorf("a reply of %d bytes gives %v", len(reply), err)
			}
		})
	})
}
