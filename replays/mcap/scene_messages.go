package mcap

import (
	"reflect"
	"time"
)

// sceneUpdateName is the schema name by which Foxglove's 3D panel recognises a sceneUpdate.
const sceneUpdateName = "foxglove.SceneUpdate"

// The values of Foxglove's enumerations.
const (
	lineStrip = 0
	lineLoop  = 1
	deleteAll = 1
)

// The types below are the JSON form of Foxglove's SceneUpdate. Every field is required, so a slice must not be nil.

type sceneUpdate struct {
	Deletions []sceneDeletion `json:"deletions"`
	Entities  []sceneEntity   `json:"entities"`
}

type timestamp struct {
	Seconds     uint64 `json:"sec"`
	Nanoseconds uint64 `json:"nsec"`
}

func newTimestamp(nanoseconds uint64) timestamp {
	return timestamp{nanoseconds / uint64(time.Second), nanoseconds % uint64(time.Second)}
}

type sceneDeletion struct {
	Timestamp timestamp `json:"timestamp"`
	Type      int       `json:"type"`
	ID        string    `json:"id"`
}

type sceneEntity struct {
	Timestamp     timestamp           `json:"timestamp"`
	FrameID       string              `json:"frame_id"`
	ID            string              `json:"id"`
	Lifetime      timestamp           `json:"lifetime"`
	IsFrameLocked bool                `json:"frame_locked"`
	Metadata      [0]struct{}         `json:"metadata"`
	Arrows        [0]struct{}         `json:"arrows"`
	Cubes         [0]struct{}         `json:"cubes"`
	Spheres       []spherePrimitive   `json:"spheres"`
	Cylinders     []cylinderPrimitive `json:"cylinders"`
	Lines         []linePrimitive     `json:"lines"`
	Triangles     []meshPrimitive     `json:"triangles"`
	Texts         []textPrimitive     `json:"texts"`
	Models        [0]struct{}         `json:"models"`
}

type vector struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	Z float64 `json:"z"`
}

type quaternion struct {
	vector
	W float64 `json:"w"`
}

type pose struct {
	Position    vector     `json:"position"`
	Orientation quaternion `json:"orientation"`
}

type rgba struct {
	R float64 `json:"r"`
	G float64 `json:"g"`
	B float64 `json:"b"`
	A float64 `json:"a"`
}

// primitive holds the fields that all primitives have.
type primitive struct {
	Pose  pose `json:"pose"`
	Color rgba `json:"color"`
}

type spherePrimitive struct {
	primitive
	Size vector `json:"size"`
}

type cylinderPrimitive struct {
	spherePrimitive
	BottomScale float64 `json:"bottom_scale"`
	TopScale    float64 `json:"top_scale"`
}

type meshPrimitive struct {
	primitive
	Points  []vector `json:"points"`
	Colors  [0]rgba  `json:"colors"`
	Indices []int    `json:"indices"`
}

type linePrimitive struct {
	meshPrimitive
	Type             int     `json:"type"`
	Thickness        float64 `json:"thickness"`
	IsScaleInvariant bool    `json:"scale_invariant"`
}

type textPrimitive struct {
	primitive
	IsBillboard      bool    `json:"billboard"`
	FontSize         float64 `json:"font_size"`
	IsScaleInvariant bool    `json:"scale_invariant"`
	Text             string  `json:"text"`
}

// deriveSchema returns the schema of the JSON encoding of t, whose struct fields must all be tagged or embedded.
func deriveSchema(t reflect.Type) schema {
	switch t.Kind() {
	case reflect.Struct:
		s := objectSchema(map[string]schema{})
		for _, field := range reflect.VisibleFields(t) {
			if !field.Anonymous {
				s.Properties[field.Tag.Get("json")] = deriveSchema(field.Type)
			}
		}
		return s
	case reflect.Slice, reflect.Array:
		return arraySchema(deriveSchema(t.Elem()))
	case reflect.Bool:
		return schema{Type: "boolean"}
	case reflect.Float64:
		return schema{Type: "number"}
	case reflect.String:
		return stringSchema
	default:
		return integerSchema
	}
}
