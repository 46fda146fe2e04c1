package doom

import (
	"os"
	"time"

	"github.com/bridle/bridle/internal/replace"
	"github.com/bridle/bridle/sim/fighter"
)

// demoSaveInterval bounds the wall-clock time of play that the demo file lacks if the process is killed.
const demoSaveInterval = time.Second

// demoSaver is a fighter.Body that periodically writes the demo of source to path.
type demoSaver struct {
	fighter.Body
	source       *Body
	path         string
	nextSaveTime time.Time
}

// WithDemoAutosave wraps driven, which is b or a wrapper of it, so that Act atomically replaces the file at path with the
// demo so far: after the first tic, and then every demoSaveInterval. The caller writes the final demo. A pipe or a device
// cannot be replaced, so for one of those it returns driven itself.
func (b *Body) WithDemoAutosave(driven fighter.Body, path string) fighter.Body {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return driven
	}
	return &demoSaver{Body: driven, source: b, path: path}
}

func (s *demoSaver) Act(intent fighter.Intent) (fighter.Result, error) {
	result, err := s.Body.Act(intent)
	if err != nil || time.Now().Before(s.nextSaveTime) {
		return result, err
	}
	err = replace.File(s.path, s.source.EncodeDemo())
	s.nextSaveTime = time.Now().Add(demoSaveInterval)
	return result, err
}
