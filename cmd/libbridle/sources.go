package main

// #include "internal.h"
import "C"

import (
	"cmp"
	"fmt"
	"path"
	"unsafe"
)

// maxSources bounds the files of one call of bridle_policy_load_sources.
const maxSources = 1 << 16

//export bridle_policy_load
func bridle_policy_load(name, source *C.const_char, size C.size_t, out *C.bridle_policy) C.bridle_status {
	return runExport(out, func() (C.bridle_policy, error) {
		return loadSources([]C.const_source{{name: name, text: source, size: size}})
	})
}

//export bridle_policy_load_sources
func bridle_policy_load_sources(first *C.const_source, count C.size_t, out *C.bridle_policy) C.bridle_status {
	return runExport(out, func() (none C.bridle_policy, _ error) {
		sources, err := borrowArray("the sources", first, count, maxSources)
		if len(sources) == 0 {
			return none, cmp.Or(err, newMisuseError("the count of sources is 0"))
		}
		return loadSources(sources)
	})
}

// loadSources loads the policy in sources[0], whose parents are among the others.
func loadSources(sources []C.const_source) (C.bridle_policy, error) {
	texts := map[string][]byte{}
	for _, source := range sources {
		name, nameErr := copyText("the name", source.name)
		text, textErr := borrowArray("the source", (*byte)(unsafe.Pointer(source.text)), source.size, maxBytes)
		if err := cmp.Or(nameErr, textErr); err != nil {
			return C.bridle_policy{}, err
		}
		if _, isRepeated := texts[path.Clean(name)]; isRepeated {
			return C.bridle_policy{}, newMisuseError("two sources have the name %q", name)
		}
		texts[path.Clean(name)] = text
	}
	mainName := C.GoString(sources[0].name)
	return newPolicy(mainName, texts[path.Clean(mainName)], func(child, relativePath string) (string, []byte, error) {
		name := path.Join(path.Dir(child), relativePath)
		text, ok := texts[name]
		if !ok {
			return name, nil, fmt.Errorf("no source has the name %q: give it with the policy's text, or open the policy by its path", name)
		}
		return name, text, nil
	})
}
