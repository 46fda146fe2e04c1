package lockstep

import (
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"slices"
)

// WordReader decodes the 32-bit words of a reply. After an error Malformed is true, and every read returns zero.
type WordReader struct {
	Remaining []byte
	Malformed bool
}

// ReadBytes returns the next count bytes.
func (r *WordReader) ReadBytes(count int) []byte {
	r.Malformed = r.Malformed || len(r.Remaining) < count
	if r.Malformed {
		r.Remaining = make([]byte, count)
	}
	data := r.Remaining[:count]
	r.Remaining = r.Remaining[count:]
	return data
}

// ReadInt returns the next signed word.
func (r *WordReader) ReadInt() int { return int(int32(binary.LittleEndian.Uint32(r.ReadBytes(4)))) }

// ReadBool reports whether the next word is nonzero.
func (r *WordReader) ReadBool() bool { return r.ReadInt() != 0 }

// ReadIndex returns the next word, which must be at least 0 and less than limit.
func (r *WordReader) ReadIndex(limit int) int {
	index := r.ReadInt()
	if index < 0 || index >= limit {
		r.Remaining, r.Malformed, index = nil, true, 0
	}
	return index
}

// CheckComplete returns an error that names program if the reply is malformed or has unread bytes.
func (r *WordReader) CheckComplete(program string) error {
	if r.Malformed || len(r.Remaining) > 0 {
		return fmt.Errorf("%s sent a malformed reply", program)
	}
	return nil
}

// The engines' screen size, in pixels.
const screenWidth, screenHeight = 320, 200

// RequestPicture sends request and decodes the reply: width, height, 256 RGB colours, and one byte per pixel. The
// height must be screenCount times screenHeight.
func (s *Session) RequestPicture(request []byte, screenCount int) (*image.Paletted, error) {
	reply, err := s.SendRequest(request)
	if err != nil {
		return nil, err
	}
	reader := WordReader{Remaining: reply}
	return reader.readPicture(screenCount), reader.CheckComplete(s.child.name)
}

func (r *WordReader) readPicture(screenCount int) *image.Paletted {
	size := image.Pt(screenWidth, screenCount*screenHeight)
	if image.Pt(r.ReadInt(), r.ReadInt()) != size {
		r.Malformed = true
	}
	palette := make(color.Palette, 0, 256)
	for rgb := range slices.Chunk(r.ReadBytes(256*3), 3) {
		palette = append(palette, color.RGBA{rgb[0], rgb[1], rgb[2], 0xff})
	}
	picture := image.NewPaletted(image.Rectangle{Max: size}, palette)
	copy(picture.Pix, r.ReadBytes(len(picture.Pix)))
	return picture
}
