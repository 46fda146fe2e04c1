// Package auditlog stores the orders that a fleet was given, in one append-only file for each share.
//
// A file is UTF-8 text. Its first line has the format's name and version. Each other line has the
// CRC-32 of an entry's JSON in hexadecimal, a space, and that JSON.
package auditlog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/bridle/bridle/internal/fleetapi"
)

const (
	formatName    = "bridle audit log"
	formatVersion = 1
	fileExtension = ".audit"
	directoryName = "audit"
	// maxLineSize allows for an entry that lists 100,000 robots.
	maxLineSize = 16 << 20
)

var (
	header          = fmt.Sprintf("%s %d\n", formatName, formatVersion)
	errDamagedEntry = errors.New("the entry is damaged: it does not match its checksum")
)

func getPath(stateDirectory, share string) string {
	return filepath.Join(stateDirectory, directoryName, share+fileExtension)
}

// IsLog reports whether start, the first bytes of a file, is that of an audit log.
func IsLog(start []byte) bool { return bytes.HasPrefix(start, []byte(formatName+" ")) }

// validateHeader returns an error unless line starts a file that this build can read.
func validateHeader(line []byte) error {
	versionText, hasName := strings.CutPrefix(string(bytes.TrimSpace(line)), formatName+" ")
	version, err := strconv.Atoi(versionText)
	switch {
	case !hasName || err != nil || version < 1:
		return fmt.Errorf("this is not a %s", formatName)
	case version > formatVersion:
		return fmt.Errorf("this %s has version %d, and this build reads up to version %d: upgrade Bridle", formatName, version, formatVersion)
	}
	return nil
}

func appendChecksum(line, body []byte) []byte {
	return fmt.Appendf(line, "%08x", crc32.ChecksumIEEE(body))
}

func appendEntry(lines []byte, entry fleetapi.AuditEntry) ([]byte, error) {
	entry.Time = entry.Time.UTC()
	body, err := json.Marshal(entry)
	return fmt.Appendf(appendChecksum(lines, body), " %s\n", body), err
}

func parseEntry(line []byte) (entry fleetapi.AuditEntry, err error) {
	checksum, body, _ := bytes.Cut(bytes.TrimRight(line, "\r\n"), []byte(" "))
	if !bytes.Equal(checksum, appendChecksum(nil, body)) || json.Unmarshal(body, &entry) != nil {
		return entry, errDamagedEntry
	}
	return entry, nil
}
