// Package bag reads the messages of an MCAP file or a ROS 2 bag directory in the order of their log times.
//
// The mcap library parses each record. This package locates the records itself, because the library's iterators cannot order the
// messages of a truncated file, and read the payloads of every topic.
package bag

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foxglove/mcap/go/mcap"
	"go.yaml.in/yaml/v3"
)

// Channel is a topic in one file, with the type of its messages.
type Channel struct {
	Topic string
	// Encoding is that of the messages, such as "cdr" or "json".
	Encoding string
	// Schema is nil if the channel has none.
	Schema *mcap.Schema

	schemaID uint16
}

// Bag is an open bag.
type Bag struct {
	// Paths lists its files.
	Paths []string
	// Channels is in the order of the files, and then of the channels' IDs.
	Channels []*Channel
	// EndTime is the last log time on any topic, in Unix nanoseconds.
	EndTime int64
	// Warnings has an entry for each truncated file.
	Warnings []string

	files   []*file
	closers []io.Closer
}

const (
	metadataName = "metadata.yaml"
	// signatureSize is the length of the longest signature.
	signatureSize = len(sqliteSignature)

	sqliteSignature = "SQLite format 3\x00"
	ros1Signature   = "#ROSBAG V"
	zstdSignature   = "\x28\xb5\x2f\xfd"
)

var bagExtensions = []string{".mcap", ".db3", ".bag", ".mcap.zstd", ".db3.zstd"}

func hasBagExtension(path string) bool {
	return slices.ContainsFunc(bagExtensions, func(extension string) bool { return strings.HasSuffix(strings.ToLower(path), extension) })
}

// IsBag reports whether path is a bag of any format, including those that Open refuses. It reads only regular files.
func IsBag(path string) bool {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return false
	case info.IsDir():
		paths, _ := listBagFiles(path) // an unreadable directory is not known to be a bag
		_, err := os.Stat(filepath.Join(path, metadataName))
		return len(paths) > 0 || err == nil
	case !info.Mode().IsRegular():
		return false
	case hasBagExtension(path) || filepath.Base(path) == metadataName:
		return true
	}
	handle, err := os.Open(path)
	if err != nil {
		return false
	}
	defer handle.Close() //nolint:errcheck // it is only read
	signature := readSignature(handle)
	return bytes.HasPrefix(signature, mcap.Magic) || bytes.HasPrefix(signature, []byte(ros1Signature))
}

func readSignature(in io.ReaderAt) []byte {
	signature := make([]byte, signatureSize)
	byteCount, _ := in.ReadAt(signature, 0) // a short read gives a signature that matches no format
	return signature[:byteCount]
}

// listBagFiles returns the files in directory that have a bag's extension. The numbers of split files sort numerically.
func listBagFiles(directory string) (paths []string, err error) {
	entries, err := os.ReadDir(directory)
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && name[0] != '.' && hasBagExtension(name) {
			paths = append(paths, filepath.Join(directory, name))
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	return paths, err
}

// listFiles returns the files of the bag in directory: those that its metadata names, or else all. A crashed recorder writes no metadata.
func listFiles(directory string) (paths []string, err error) {
	metadataPath := filepath.Join(directory, metadataName)
	text, err := os.ReadFile(metadataPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var metadata struct {
		Information struct {
			Paths           []string `yaml:"relative_file_paths"`
			CompressionMode string   `yaml:"compression_mode"`
		} `yaml:"rosbag2_bagfile_information"`
	}
	if err := yaml.Unmarshal(text, &metadata); err != nil {
		return nil, fmt.Errorf("%s: %w: remove it to read all MCAP files in the directory", metadataPath, err)
	}
	if strings.EqualFold(metadata.Information.CompressionMode, "message") {
		return nil, fmt.Errorf("%s has compressed messages: rewrite it without them, by ros2 bag convert -i %[1]s -o OUTPUT.yaml", directory)
	}
	for _, path := range metadata.Information.Paths {
		paths = append(paths, filepath.Join(directory, filepath.Base(path))) // old versions include the directory's name
	}
	if paths == nil {
		return listBagFiles(directory)
	}
	return paths, nil
}

// Open indexes the bag at path, which is an MCAP file, a directory of them, or its metadata.yaml.
func Open(path string) (*Bag, error) {
	if filepath.Base(path) == metadataName {
		path = filepath.Dir(path)
	}
	b := &Bag{Paths: []string{path}}
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		b.Paths, err = listFiles(path)
	}
	if err != nil {
		return nil, err
	} else if len(b.Paths) == 0 {
		return nil, fmt.Errorf("%s has no MCAP file", path)
	}
	for _, filePath := range b.Paths {
		if err := b.openFile(filePath); err != nil {
			return nil, errors.Join(err, b.Close())
		}
	}
	return b, nil
}

func (b *Bag) openFile(path string) error {
	handle, err := os.Open(path)
	if err != nil {
		return err
	}
	b.closers = append(b.closers, handle)
	info, err := handle.Stat()
	if err != nil {
		return err
	}
	return b.addFile(path, handle, info.Size())
}

// addFile indexes the size bytes of in, which is the file at path.
func (b *Bag) addFile(path string, in io.ReaderAt, size int64) error {
	if err := checkSignature(path, readSignature(in)); err != nil {
		return err
	}
	f, err := indexFile(path, in, size)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	b.files = append(b.files, f)
	for _, id := range slices.Sorted(maps.Keys(f.channels)) {
		f.channels[id].Schema = f.schemas[f.channels[id].schemaID]
		b.Channels = append(b.Channels, f.channels[id])
	}
	for _, s := range f.segments {
		if !s.isTruncated {
			b.EndTime = max(b.EndTime, s.endTime)
		}
	}
	if !f.hasFooter {
		b.Warnings = append(b.Warnings, path+" is truncated, or is still being written: it is read up to its last complete message")
	}
	return nil
}

// checkSignature returns an error with the command that converts the file at path, unless signature is that of MCAP.
func checkSignature(path string, signature []byte) error {
	stem := strings.TrimSuffix(path, filepath.Ext(path))
	switch text := string(signature); {
	case bytes.HasPrefix(mcap.Magic, signature[:min(len(signature), len(mcap.Magic))]):
		return nil
	case strings.HasPrefix(text, sqliteSignature):
		return fmt.Errorf("%s is a ROS 2 bag in SQLite: convert it to MCAP with\n  mcap convert %[1]q %q\nor with ros2 bag convert, whose output takes storage_id: mcap", path, stem+".mcap")
	case strings.HasPrefix(text, ros1Signature):
		return fmt.Errorf("%s is a ROS 1 bag: convert it to MCAP with\n  mcap convert %[1]q %q", path, stem+".mcap")
	case strings.HasPrefix(text, zstdSignature):
		return fmt.Errorf("%s is compressed as a whole: decompress it with\n  zstd -d %[1]q\nand name the resulting file", path)
	}
	return fmt.Errorf("%s is not an MCAP file: it does not start with MCAP's signature. A .db3 or a ROS 1 bag is converted by mcap convert INPUT OUTPUT.mcap", path)
}

// Close closes the files of b.
func (b *Bag) Close() (err error) {
	for _, closer := range b.closers {
		err = errors.Join(err, closer.Close())
	}
	return err
}
