package shapes

import (
	"encoding/json"
	"image/color"
	"math"
	"reflect"
	"strings"
	"testing"
)

const validList = `[{"circle":[3,4,0.5],"color":"Red","label":"t\u00e9"},{"line":[[0,0],[1e-7,-2.5]],"layer":2},null,
	{"polygon":[0,0,1,0,1,1],"fill":true,"colour":"#0f08"},{"point":[1,2],"color":null},{"at":[5,6],"label":7}]`

func requireRoundTrips(t *testing.T, list []Shape) {
	t.Helper()
	encoded, err := Encoded(nil).Append(list, math.MaxInt)
	if err != nil || !reflect.DeepEqual(encoded.Decode(), list) {
		t.Fatalf("%v is stored as %v: %v", list, encoded.Decode(), err)
	}
	text, err := json.Marshal(list)
	if parsed, parseErr := ParseList(text); err != nil || parseErr != nil || !reflect.DeepEqual(parsed, list) {
		t.Fatalf("%s is read as %v: %v, %v", text, parsed, err, parseErr)
	}
}

func TestEachKindParsesAndRoundTrips(t *testing.T) {
	expected := []Shape{
		Circle(3, 4, 0.5).WithColor(color.RGBA{R: 255, A: 255}).WithLabel("té"), Line(0, 0, 1e-7, -2.5).WithLayer("2"),
		Polygon(0, 0, 1, 0, 1, 1).WithFill().WithColor(color.NRGBA{G: 255, A: 0x88}), Point(1, 2), Label(5, 6, "7"),
	}
	if actual, err := ParseList([]byte(validList)); err != nil || !reflect.DeepEqual(actual, expected) {
		t.Fatalf("got %v, expected %v: %v", actual, expected, err)
	}
	requireRoundTrips(t, expected)
}

func TestAnInvalidShapeIsNamedAndTheOthersStay(t *testing.T) {
	for text, expected := range map[string]struct {
		message    string
		shapeCount int
	}{
		`{"circle":[1,2]}`:                 {"x, y and the radius", 1},
		`{"circle":[1,2,-1]}`:              {"radius of a circle is -1", 1},
		`{"point":[1,NaN]}`:                {"", 1},
		`{"point":[1,"NaN"]}`:              {"is NaN", 1},
		`{"point":[1,1e99]}`:               {"outside", 1},
		`{"line":[[1,2,3],[4,5,6]]}`:       {"a vertex takes x and y", 1},
		`{"polygon":[0,0,1,1]}`:            {"at least 3 vertices", 1},
		`{"point":[1,2],"circle":[1,2,3]}`: {"both a point and a circle", 1},
		`{"cirle":[1,2,3]}`:                {"circle", 1},
		`"circle"`:                         {"a shape is an object", 1},
		`{"point":[1,2],"color":"gren"}`:   {"is not a colour", 2},
		`{"point":[1,2],"width":3}`:        {`no key "width"`, 2},
	} {
		list, err := ParseList([]byte(`[{"point":[0,0]},` + text + `]`))
		if err == nil || !strings.HasPrefix(err.Error(), "shape 2: ") || !strings.Contains(err.Error(), expected.message) || len(list) != expected.shapeCount {
			t.Errorf("%s: got %d shapes and %v, expected %v", text, len(list), err, expected)
		}
	}
}

func TestShapesPastTheSizeLimitAreOmitted(t *testing.T) {
	encoded, err := Encoded(nil).Append([]Shape{Line(make([]float64, MaxTickSize)...), Point(1, 2)}, MaxTickSize)
	if list := encoded.Decode(); err == nil || !reflect.DeepEqual(list, []Shape{Point(1, 2)}) {
		t.Errorf("got %d shapes: %v", len(list), err)
	}
}

func FuzzParseList(f *testing.F) {
	f.Add([]byte(validList))
	f.Add([]byte(`{"shapes":[{"point":[1,2]}],"y_down":true}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		background, _ := ParseBackground(text)
		requireRoundTrips(t, background.Shapes)
	})
}

func FuzzDecode(f *testing.F) {
	list, _ := ParseList([]byte(validList))
	encoded, _ := Encoded(nil).Append(list, MaxTickSize)
	f.Add([]byte(encoded))
	f.Add([]byte(encoded[:len(encoded)/2]))
	f.Add([]byte("\x02\xff\xff\xff\xff\x0f"))
	f.Fuzz(func(t *testing.T, data []byte) { requireRoundTrips(t, Encoded(data).Decode()) })
}
