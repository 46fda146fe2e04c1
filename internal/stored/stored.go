// Package stored is the envelope of every stored file: a format name, a version and a checksum around msgpack values.
package stored

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/vmihailenco/msgpack/v5"
)

// Format identifies a kind of stored data. A single value is stored as the msgpack array [name, version, body, CRC-32 of
// body]. An append-only stream starts with the array [name, version], and its frames have their own checksums.
type Format struct {
	Name    string
	Version uint
}

type envelope struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // msgpack reads the tag
	Name     string
	Version  uint
	Body     []byte
	Checksum uint32
}

// Marshal encodes value with struct fields in order and compact integers, so equal values give equal bytes. It panics if
// msgpack cannot encode value. value must contain no map, whose order would vary.
func Marshal(value any) []byte { return marshal(value, false) }

// MarshalWithoutFieldNames is Marshal with each struct encoded as an array.
func MarshalWithoutFieldNames(value any) []byte { return marshal(value, true) }

func marshal(value any, structsAsArrays bool) []byte {
	var out bytes.Buffer
	encoder := msgpack.NewEncoder(&out)
	encoder.UseCompactInts(true)
	encoder.UseArrayEncodedStructs(structsAsArrays)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return out.Bytes()
}

// Unmarshal decodes data into value, after it validates each length against the size of data.
func Unmarshal(data []byte, value any) error {
	_, err := UnmarshalFirst(data, value)
	return err
}

// UnmarshalFirst is Unmarshal for the first of several concatenated values. It returns the remaining bytes.
func UnmarshalFirst(data []byte, value any) (rest []byte, err error) {
	rest, err = skipValue(data, MaxDepth)
	if err != nil {
		return nil, err
	}
	return rest, msgpack.Unmarshal(data[:len(data)-len(rest)], value)
}

// Encode returns value in an envelope of format f.
func (f Format) Encode(value any) []byte {
	body := Marshal(value)
	return Marshal(envelope{Name: f.Name, Version: f.Version, Body: body, Checksum: crc32.ChecksumIEEE(body)})
}

// Decode validates the envelope in data, and decodes its body into value.
func (f Format) Decode(data []byte, value any) error {
	var e envelope
	err := Unmarshal(data, &e)
	switch {
	case !bytes.HasPrefix(data[min(1, len(data)):], Marshal(f.Name)):
		return fmt.Errorf("this is not a %s", f.Name)
	case err != nil || crc32.ChecksumIEEE(e.Body) != e.Checksum || e.Version == 0:
		return fmt.Errorf("this %s is damaged or cut off", f.Name)
	case e.Version > f.Version:
		return f.newVersionError(e.Version)
	}
	if err := Unmarshal(e.Body, value); err != nil {
		return fmt.Errorf("this %s is damaged: %w", f.Name, err)
	}
	return nil
}

func (f Format) newVersionError(version uint) error {
	return fmt.Errorf("this %s has version %d, and this build reads up to version %d: upgrade Bridle", f.Name, version, f.Version)
}

// The errors of ParseStreamHeader.
var (
	ErrWrongFormat    = errors.New("the data has another format")
	ErrInvalidVersion = errors.New("there is no such version")
)

// StreamHeader returns the first bytes of a stream. Their length is the same for every version below 128.
func (f Format) StreamHeader() []byte { return Marshal([]any{f.Name, f.Version}) }

// IsStream reports whether prefix starts a stream of this format, in any version.
func (f Format) IsStream(prefix []byte) bool {
	header := f.StreamHeader()
	return bytes.HasPrefix(prefix, header[:len(header)-1])
}

// ParseStreamHeader returns the version of the stream that starts with prefix. It fails with io.ErrUnexpectedEOF if prefix
// is a truncated header, and with ErrWrongFormat, ErrInvalidVersion, or an error that names a version above f.Version.
func (f Format) ParseStreamHeader(prefix []byte) (version uint, err error) {
	header := f.StreamHeader()
	switch {
	case len(prefix) < len(header) && bytes.HasPrefix(header, prefix):
		return 0, io.ErrUnexpectedEOF
	case !f.IsStream(prefix):
		return 0, ErrWrongFormat
	}
	version = uint(prefix[len(header)-1])
	switch {
	case version == 0:
		return 0, ErrInvalidVersion
	case version > f.Version:
		return 0, f.newVersionError(version)
	}
	return version, nil
}
