package mcap

import (
	"bytes"
	"cmp"
	"encoding/json"
	"image/color"
	"net/url"
	"reflect"
	"slices"

	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/shapes"
)

const (
	// maxLayerTopics bounds the topics of the layers. The shapes of further layers go to the topic of the default layer.
	maxLayerTopics = 64
	sceneFrameID   = "world"
	lineThickness  = 2   // in pixels
	fontSize       = 14  // in pixels
	pointDiameter  = 0.2 // in world units
	discThickness  = 0.001
	// unfilledOpacity scales the opacity of the disc that stands for a circle with no fill.
	unfilledOpacity = 0.3
)

var defaultColor = color.NRGBA{R: 0x4d, G: 0xa3, B: 0xff, A: 0xff}

// sceneWriter writes lists of shapes as scene updates, on one topic for each layer.
type sceneWriter struct {
	topicPrefix string
	layers      []sceneLayer
}

type sceneLayer struct {
	name    string
	channel channelID
	// wasEmpty is true if the layer's last message, if any, has no entity.
	wasEmpty bool
}

// findOrAddLayer returns the index in w.layers of the layer whose topic has the shapes of the layer called name.
func (w *sceneWriter) findOrAddLayer(file *fileWriter, name string) int {
	if i := slices.IndexFunc(w.layers, func(layer sceneLayer) bool { return layer.name == name }); i >= 0 {
		return i
	}
	topic := w.topicPrefix
	if name != "" {
		if len(w.layers) >= maxLayerTopics {
			return w.findOrAddLayer(file, "")
		}
		topic += "/" + url.PathEscape(name)
	}
	encodedSchema := runtime.Must(json.Marshal(deriveSchema(reflect.TypeFor[sceneUpdate]())))
	w.layers = append(w.layers, sceneLayer{name, file.addChannel(topic, sceneUpdateName, encodedSchema), true})
	return len(w.layers) - 1
}

// writeShapes replaces the content of every layer with list, at logTime.
func (w *sceneWriter) writeShapes(file *fileWriter, logTime uint64, list []shapes.Shape, isYDown bool) {
	entities := map[int]*sceneEntity{}
	for _, shape := range list {
		index := w.findOrAddLayer(file, shape.Layer)
		if entities[index] == nil {
			entities[index] = newSceneEntity(logTime)
		}
		entities[index].addShape(shape, isYDown)
	}
	for i := range w.layers {
		layer, entity := &w.layers[i], entities[i]
		update := sceneUpdate{Deletions: []sceneDeletion{}, Entities: []sceneEntity{}}
		switch {
		case entity != nil:
			update.Entities = append(update.Entities, *entity) // it replaces the last, which has the same ID
		case layer.wasEmpty:
			continue
		default:
			update.Deletions = append(update.Deletions, sceneDeletion{Timestamp: newTimestamp(logTime), Type: deleteAll})
		}
		layer.wasEmpty = entity == nil
		file.addMessage(layer.channel, logTime, runtime.Must(json.Marshal(update)))
	}
}

func newSceneEntity(logTime uint64) *sceneEntity {
	return &sceneEntity{
		Timestamp: newTimestamp(logTime), FrameID: sceneFrameID, ID: "shapes",
		Spheres: []spherePrimitive{}, Cylinders: []cylinderPrimitive{}, Lines: []linePrimitive{}, Triangles: []meshPrimitive{}, Texts: []textPrimitive{},
	}
}

func (e *sceneEntity) addShape(shape shapes.Shape, isYDown bool) {
	var points []vector
	for xy := range slices.Chunk(shape.Coordinates, 2) {
		point := vector{X: xy[0], Y: xy[1]}
		if isYDown && point.Y != 0 {
			point.Y = -point.Y
		}
		points = append(points, point)
	}
	c := cmp.Or(shape.Color, defaultColor)
	atOrigin := primitive{pose{Orientation: quaternion{W: 1}}, rgba{float64(c.R) / 255, float64(c.G) / 255, float64(c.B) / 255, float64(c.A) / 255}}
	atFirstPoint := atOrigin
	atFirstPoint.Pose.Position = points[0]
	if shape.Label != "" {
		e.Texts = append(e.Texts, textPrimitive{atFirstPoint, true, fontSize, true, shape.Label})
	}
	mesh := meshPrimitive{primitive: atOrigin, Points: points, Indices: []int{}}
	switch shape.Kind {
	case shapes.KindPoint:
		e.Spheres = append(e.Spheres, spherePrimitive{atFirstPoint, vector{pointDiameter, pointDiameter, pointDiameter}})
	case shapes.KindCircle:
		if !shape.IsFilled {
			atFirstPoint.Color.A *= unfilledOpacity
		}
		e.Cylinders = append(e.Cylinders, cylinderPrimitive{spherePrimitive{atFirstPoint, vector{2 * shape.Radius, 2 * shape.Radius, discThickness}}, 1, 1})
	case shapes.KindLine:
		e.Lines = append(e.Lines, linePrimitive{mesh, lineStrip, lineThickness, true})
	case shapes.KindPolygon:
		e.Lines = append(e.Lines, linePrimitive{mesh, lineLoop, lineThickness, true})
		mesh.Indices = triangulateFan(points)
		if shape.IsFilled && mesh.Indices != nil {
			e.Triangles = append(e.Triangles, mesh)
		}
	case shapes.KindLabel:
	}
}

// triangulateFan returns the vertex indexes of the triangles around points[0], or nil if their orientations differ, so that they overlap.
func triangulateFan(points []vector) (indexes []int) {
	var hasClockwise, hasCounterclockwise bool
	for i := 2; i < len(points); i++ {
		a, b, c := points[0], points[i-1], points[i]
		signedArea := (b.X-a.X)*(c.Y-a.Y) - (b.Y-a.Y)*(c.X-a.X)
		hasClockwise = hasClockwise || signedArea < 0
		hasCounterclockwise = hasCounterclockwise || signedArea > 0
		indexes = append(indexes, 0, i-1, i)
	}
	if hasClockwise && hasCounterclockwise {
		return nil
	}
	return indexes
}

// sceneExporter writes the shapes and the background of each tick on which they change.
type sceneExporter struct {
	shapeWriter, backgroundWriter sceneWriter
	lastShapes                    shapes.Encoded
	lastBackground                *shapes.Background
}

func newSceneExporter() *sceneExporter {
	return &sceneExporter{shapeWriter: sceneWriter{topicPrefix: "/shapes"}, backgroundWriter: sceneWriter{topicPrefix: "/background"}}
}

func (e *sceneExporter) writeTick(file *fileWriter, logTime uint64, d runtime.Decision) {
	annotation := d.Annotation()
	if annotation == nil {
		annotation = &runtime.Annotation{}
	}
	background := annotation.Background
	isYDown := background != nil && background.IsYDown
	isBackgroundNew := background != nil && background != e.lastBackground
	if isBackgroundNew {
		e.backgroundWriter.writeShapes(file, logTime, background.Shapes, isYDown)
		e.lastBackground = background
	}
	if isBackgroundNew || !bytes.Equal(annotation.Shapes, e.lastShapes) {
		e.shapeWriter.writeShapes(file, logTime, d.Shapes(), isYDown)
		e.lastShapes = append(e.lastShapes[:0], annotation.Shapes...)
	}
}
