package console

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/bom"
	"github.com/bridle/bridle/internal/replace"
)

const (
	tokenFileVersion = 1
	tokenFileHeader  = "# The tokens of bridle console. Change them with --add-token and --remove-token.\n"
)

// Role is what a token permits.
type Role string

// A viewer reads. An operator also gives orders and cancels their own. A supervisor also cancels those of others.
const (
	Viewer     Role = "viewer"
	Operator   Role = "operator"
	Supervisor Role = "supervisor"
)

// User is the holder of a token.
type User struct {
	Issuer string `toml:"issuer" json:"issuer"`
	Role   Role   `toml:"role" json:"role"`
}

// Validate returns an error unless u has a known role, and an issuer that is valid as a topic level.
func (u User) Validate() error {
	if !slices.Contains([]Role{Viewer, Operator, Supervisor}, u.Role) {
		return fmt.Errorf("the role is viewer, operator or supervisor, not %.40q", u.Role)
	}
	return mqtt.ValidateName(u.Issuer)
}

type tokenRecord struct {
	User
	Digest string `toml:"sha256"`
}

type tokenFile struct {
	Version int           `toml:"version"`
	Records []tokenRecord `toml:"tokens"`
}

func newToken(user User) (token string, record tokenRecord) {
	token = rand.Text()
	return token, tokenRecord{user, hashToken(token)}
}

func hashToken(token string) string {
	digest := sha256.Sum256([]byte(token))
	return hex.EncodeToString(digest[:])
}

// Tokens authenticates requests. The zero value has no file, and accepts no token.
type Tokens struct {
	// Path is the token file. It is read for each request, so a change applies at once. A missing file holds no tokens.
	Path string

	mutex            sync.Mutex
	temporaryRecords []tokenRecord
	fileText         []byte
	fileRecords      []tokenRecord
}

// AddTemporary returns a new token for user that is valid until the process exits.
func (t *Tokens) AddTemporary(user User) string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	token, record := newToken(user)
	t.temporaryRecords = append(t.temporaryRecords, record)
	return token
}

// listRecords returns the temporary records and those in the file.
func (t *Tokens) listRecords() ([]tokenRecord, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	text, err := os.ReadFile(t.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return slices.Clone(t.temporaryRecords), nil
	case err != nil:
		return nil, err
	case t.fileText == nil || !bytes.Equal(text, t.fileText):
		records, err := parseTokenFile(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.Path, err)
		}
		t.fileText, t.fileRecords = text, records
	}
	return slices.Concat(t.temporaryRecords, t.fileRecords), nil
}

// CheckFile reports whether the token file exists, and returns an error if it is not valid.
func (t *Tokens) CheckFile() (exists bool, err error) {
	_, err = t.listRecords()
	_, statErr := os.Stat(t.Path)
	return statErr == nil, err
}

func parseTokenFile(text []byte) ([]tokenRecord, error) {
	var file tokenFile
	err := toml.NewDecoder(bom.NewReader(bytes.NewReader(text))).Decode(&file)
	if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := decodeErr.Position()
		return nil, fmt.Errorf("line %d, column %d: %w", line, column, err)
	}
	switch {
	case file.Version > tokenFileVersion:
		return nil, fmt.Errorf("this token file has version %d, and this build reads up to version %d: upgrade Bridle", file.Version, tokenFileVersion)
	case err != nil:
		return nil, err
	case file.Version < 1:
		return nil, fmt.Errorf("this is not a token file: it lacks the line version = %d", tokenFileVersion)
	}
	for i, record := range file.Records {
		if err := record.Validate(); err != nil {
			return nil, fmt.Errorf("token %d: %w", i+1, err)
		}
		if digest, err := hex.DecodeString(record.Digest); err != nil || len(digest) != sha256.Size {
			return nil, fmt.Errorf("token %d: sha256 must have %d hexadecimal digits", i+1, 2*sha256.Size)
		}
		file.Records[i].Digest = strings.ToLower(record.Digest)
	}
	return file.Records, nil
}

// AddToken stores the digest of a new token for user in the file at path, and returns the token. It revokes the issuer's previous one.
func AddToken(path string, user User) (string, error) {
	if err := user.Validate(); err != nil {
		return "", err
	}
	token, record := newToken(user)
	return token, replaceRecords(path, user.Issuer, record)
}

// RemoveToken revokes the token of issuer in the file at path.
func RemoveToken(path, issuer string) error { return replaceRecords(path, issuer) }

// replaceRecords atomically replaces the records of issuer with newRecords.
func replaceRecords(path, issuer string, newRecords ...tokenRecord) error {
	draft, err := replace.Begin(path)
	if err != nil {
		return err
	}
	if err := writeRecords(draft, path, issuer, newRecords); err != nil {
		return errors.Join(err, draft.Discard())
	}
	return draft.Commit()
}

func writeRecords(draft *replace.Draft, path, issuer string, newRecords []tokenRecord) error {
	records, err := (&Tokens{Path: path}).listRecords()
	if err != nil {
		return err
	}
	hasIssuer := func(record tokenRecord) bool { return record.Issuer == issuer }
	if len(newRecords) == 0 && !slices.ContainsFunc(records, hasIssuer) {
		return fmt.Errorf("%s has no token for %q", path, issuer)
	}
	text, err := toml.Marshal(tokenFile{tokenFileVersion, append(slices.DeleteFunc(records, hasIssuer), newRecords...)})
	if err != nil {
		return err
	}
	_, err = draft.Write(append([]byte(tokenFileHeader), text...))
	return err
}
