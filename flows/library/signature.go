package library

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/bridle/bridle/flows/query"
	"github.com/bridle/bridle/internal/policyfile"
	"github.com/bridle/bridle/internal/stored"
)

const (
	signatureFormat    = "bridle flow"
	signatureVersion   = 2
	signatureExtension = ".sig"
	// A new signature file has this extension until its source file has been written.
	pendingSignatureExtension = ".sig.next"
)

// signatureFile binds a source's hash to its kind, name and tables. The signed bytes include the Go field names of this type
// and of tableBinding, so those must not change.
type signatureFile struct {
	Format    string         `json:"format"`
	Version   int            `json:"version"`
	Kind      Kind           `json:"kind"`
	Name      string         `json:"name"`
	SHA256    string         `json:"sha256"`
	Tables    []tableBinding `json:"tables,omitempty"`
	Signature []byte         `json:"signature"`
}

type tableBinding struct {
	Name    string `json:"name"`
	Path    string `json:"path,omitempty"`
	Decimal string `json:"decimal,omitempty"`
	Dates   string `json:"dates,omitempty"`
}

func (s signatureFile) encodeSignedBytes() []byte {
	s.Signature = nil
	return stored.Marshal(s)
}

func hashSource(text string) string {
	hash := sha256.Sum256([]byte(text))
	return hex.EncodeToString(hash[:])
}

func (l Library) signFlow(flow *Flow) ([]byte, error) {
	key, err := loadOrCreateKey(l.KeyFile)
	if err != nil {
		return nil, err
	}
	signature := signatureFile{Format: signatureFormat, Version: signatureVersion, Kind: flow.Kind, Name: flow.Name, SHA256: hashSource(flow.Text)}
	for _, table := range flow.Tables {
		binding := tableBinding{cmp.Or(table.Name, filepath.Base(table.Path)), "", table.Decimal, table.Dates}
		if !flow.Unbound && table.Stream == nil {
			binding.Path, err = filepath.Abs(table.Path)
			if err != nil {
				return nil, err
			}
		}
		signature.Tables = append(signature.Tables, binding)
	}
	signature.Signature = ed25519.Sign(key, signature.encodeSignedBytes())
	text, err := json.MarshalIndent(signature, "", "  ")
	return append(text, '\n'), err
}

// verifyFlow returns the flow called name if the signature file with the given extension is valid for it.
func (l Library) verifyFlow(name, extension string) (draft Draft, err error) {
	newRefusal := func(reason string) error {
		return fmt.Errorf("%s is refused: %s; keep it again to admit it", name, reason)
	}
	var signature signatureFile
	text, err := policyfile.Read(l.getPath(name, extension))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return draft, newRefusal("it is unsigned")
	case err != nil:
		return draft, err
	case json.Unmarshal(text, &signature) != nil || signature.Format != signatureFormat:
		return draft, newRefusal("its signature file cannot be read")
	case signature.Version > signatureVersion:
		return draft, fmt.Errorf("%s has a signature file of version %d, and this build reads version %d: upgrade Bridle", name, signature.Version, signatureVersion)
	}
	key, err := readKey(l.KeyFile)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return draft, newRefusal("there is no key " + l.KeyFile + " to verify its signature with")
	case err != nil:
		return draft, err
	case signature.Name != name || !ed25519.Verify(ed25519.PublicKey(key[ed25519.SeedSize:]), signature.encodeSignedBytes(), signature.Signature):
		return draft, newRefusal("its signature does not match its name and your key")
	}
	draft = Draft{Kind: signature.Kind, Name: name}
	if signature.Version == 1 {
		draft.release1Library = &l
	}
	draft.File = l.getPath(name, signature.Kind.Extension())
	text, err = policyfile.Read(draft.File)
	draft.Text = string(text)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Draft{}, err
	} else if hashSource(draft.Text) != signature.SHA256 {
		return Draft{}, newRefusal("it was edited after it was signed")
	}
	for _, t := range signature.Tables {
		draft.Tables = append(draft.Tables, query.Table{Name: t.Name, Path: t.Path, Decimal: t.Decimal, Dates: t.Dates})
	}
	return draft, nil
}
