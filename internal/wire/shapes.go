package wire

import (
	"cmp"
	"fmt"

	"github.com/buger/jsonparser"

	"github.com/bridle/bridle/shapes"
)

// maxShapeWarnings bounds the distinct warnings about invalid shapes, whose text includes their values.
const maxShapeWarnings = 10

// getJSON returns the JSON text of the scanned value at index.
func (f *Feeder) getJSON(index int) []byte {
	v := &f.scanner.tokens[index]
	if v.hasKind(jsonparser.String) {
		return fmt.Appendf(nil, `"%s"`, f.scanner.getText(v))
	}
	return f.scanner.getText(v)
}

// feedShapes draws the scanned value of "$draw" at index. It parses nothing unless the shapes are recorded or shown.
func (f *Feeder) feedShapes(index int) {
	if f.agent.IsDrawing() {
		list, err := shapes.ParseList(f.getJSON(index))
		f.warnInvalidShape(shapes.DrawKey, cmp.Or(err, f.agent.Draw(list...)))
	}
}

// feedBackground sets the background to the scanned value of "$background" at index, unless that is null.
func (f *Feeder) feedBackground(index int) {
	if !f.scanner.tokens[index].hasKind(jsonparser.Null) {
		background, err := shapes.ParseBackground(f.getJSON(index))
		f.warnInvalidShape(shapes.BackgroundKey, cmp.Or(err, f.agent.SetBackground(background)))
	}
}

func (f *Feeder) warnInvalidShape(key string, err error) {
	if err == nil || len(f.shapeWarnings) == maxShapeWarnings {
		return
	}
	message := fmt.Sprintf("%s: %v", key, err)
	if f.shapeWarnings == nil {
		f.shapeWarnings = map[string]bool{}
	}
	if !f.shapeWarnings[message] {
		f.shapeWarnings[message] = true
		f.warn(fmt.Sprintf("tick %d: %s", f.agent.Ticks(), message))
	}
}
