package runtime

import (
	"errors"
	"io/fs"
	"path"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/policylang"
)

// SourceFile is one file of a policy.
type SourceFile struct {
	Name string `json:"name" msgpack:"name"`
	Text string `json:"text" msgpack:"text"`
}

// A ParentReader returns the name and the content of the file that the policy called child names as path after "extends".
type ParentReader func(child, path string) (name string, source []byte, err error)

// Load checks and compiles a policy that extends no other, and proves its invariants. The file name is only for messages.
// The error is of type Problems.
func Load[Text string | []byte](file string, source Text) (*Policy, error) {
	return proveLoaded(LoadUnproven(file, source))
}

// LoadFS is Load for the file called name in files. The path after "extends" is relative to the directory of the file that has it.
func LoadFS(files fs.FS, name string) (*Policy, error) {
	source, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, err
	}
	return LoadWithParents(name, source, func(child, relativePath string) (string, []byte, error) {
		name := path.Join(path.Dir(child), relativePath)
		source, err := fs.ReadFile(files, name)
		return name, source, err
	})
}

// LoadWithParents is Load for a policy whose parents come from readParent.
func LoadWithParents(file string, source []byte, readParent ParentReader) (*Policy, error) {
	return proveLoaded(LoadUnprovenWithParents(file, source, readParent))
}

// LoadUnproven is Load for a policy that was proved before, such as the one in a recording.
// Its invariants are still checked on each tick.
func LoadUnproven[Text string | []byte](file string, source Text) (*Policy, error) {
	return compileChecked(policylang.Check(core.Decode(file, source)))
}

// LoadUnprovenWithParents is LoadUnproven for a policy whose parents come from readParent.
func LoadUnprovenWithParents(file string, source []byte, readParent ParentReader) (*Policy, error) {
	return compileChecked(policylang.CheckWithParents(core.Decode(file, source), func(child, path string) (core.Source, error) {
		name, source, err := readParent(child, path)
		return core.Decode(name, source), err
	}))
}

// LoadSources is LoadUnproven for the files that Sources returned.
func LoadSources(files []SourceFile) (*Policy, error) {
	if len(files) == 0 {
		return nil, errors.New("a policy has at least one file")
	}
	var sources []core.Source
	for _, file := range files {
		sources = append(sources, core.Decode(file.Name, file.Text))
	}
	return compileChecked(policylang.CheckWithParents(sources[0], policylang.ReadInTurn(sources[1:])))
}

// Sources returns the policy's own file, and then those that it extends, nearest first.
func (p *Policy) Sources() (files []SourceFile) {
	for _, file := range p.program.ListFiles() {
		files = append(files, SourceFile{file.File, file.Text})
	}
	return files
}

// HasSameSources reports whether two policies were loaded from the same texts.
func (p *Policy) HasSameSources(other *Policy) bool { return p.program.Text == other.program.Text }

func compileChecked(program *core.Program, err error) (*Policy, error) {
	if err != nil {
		return nil, err
	}
	return compile(program), nil
}

func proveLoaded(policy *Policy, err error) (*Policy, error) {
	if err == nil {
		_, err = policy.Prove()
	}
	if err != nil {
		return nil, err
	}
	return policy, nil
}
