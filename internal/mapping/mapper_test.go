package mapping

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/sheet"
	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/runtime"
)

// parseFields parses assignments of the form NAME=FIELD, which are separated by semicolons.
func parseFields(assignments string) (Fields, error) {
	fields := Fields{}
	for assignment := range strings.SplitSeq(assignments, ";") {
		name, text, _ := strings.Cut(assignment, "=")
		field, err := ParseField(text)
		if err != nil {
			return nil, err
		}
		fields[name] = field
	}
	return fields, nil
}

func mapText(t testing.TB, mapper *Mapper, message string) string {
	t.Helper()
	var document wire.Document
	if err := document.Parse([]byte(message)); err != nil {
		t.Fatal(message, err)
	}
	values, err := mapper.MapMessage(&document)
	if err != nil {
		return err.Error()
	}
	var texts []string
	for _, value := range values {
		if value.IsConflicting {
			value.JSON = []byte("conflict")
		}
		texts = append(texts, string(value.JSON))
	}
	return strings.Join(texts, " ")
}

func TestAPathSelectsItsValue(t *testing.T) {
	const message = `{"x":{"a":0},"a":{"b":[1,"two",[3],{"c":null}],"0":true},"\u0064":[],"p.q":7,"r s":{"t":8},
		"n":[0.29,2,Infinity,NaN],"m":[{"s":{"v":1}},{"s":{"v":2}},{}],"g":[[1,2],[3,4]]}`
	for text, expected := range map[string]string{
		".": message, "a.b[0]": "1", "a.b[1]": `"two"`, "a.b[2][0]": "3", "a.b[3].c": "null", "a.0": "true", "d": "[]",
		"b": "", "a.z": "", "p.q": "7", `["p.q"]`: "7", "r s.t": "8", `['r s'].t`: "8",
		"a.b[4]": "null", "a[0]": "null", "a.b.0": "null", "x.a.a": "null", "a.b[3].c[0]": "null", "a.b[3].c.d.e": "null", "d[0].e": "null",
		"n[1:3]": "[2,Infinity]", "n[:1]": "[0.29]", "n[3:]": "[NaN]", "d[:8]": "[]", "n[2:5]": "null", "n[5:]": "null", "d[0:1]": "null",
		"m[:].s.v": "[1,2,null]", "m[*].s.v": "[1,2,null]", "m[0:2].s.v * 2": "[2,4]", "g[][1]": "[2,4]", "g[:][:1]": "[[1],[3]]",
		"n[0] * 100": "29", "n[0]*100+1": "30", "n[1] / 8 - 1.5": "-1.25", "n[2] * -1": `"-Infinity"`, "n[3] + 1": `"NaN"`, "a.b[1] * 2": `"two"`,
	} {
		if actual := mapText(t, runtime.Must(parseFields("v="+text)).NewMapper(Options{}), message); actual != expected {
			t.Errorf("%s gives %s, expected %s", text, actual, expected)
		}
	}
}

func TestARepeatedKeyConflictsOnlyIfItsValuesDiffer(t *testing.T) {
	mapper := runtime.Must(parseFields("v=a.b;w=list;w.x=p.x;y=yaw(q)")).NewMapper(Options{})
	for message, expected := range map[string]string{
		`{"a":{"b":1,"b":1}}`:                     "1",
		`{"a":{"b":1,"c":1},"a":{"b":1,"c":2}}`:   "1",
		`{"a":{"b":1,"\u0062":2}}`:                "conflict",
		`{"a":{"b":1,"b":2,"b":1}}`:               "conflict",
		`{"a":{"b":1},"a":{}}`:                    "conflict",
		`{"a":null,"a":{"b":1}}`:                  "conflict",
		`{"list":[{"p":{"x":1}},{"p":{"x":2}}]}`:  `[{"x":1},{"x":2}]`,
		`{"list":[{"p":{"x":1},"p":{"x":2}}]}`:    "conflict",
		`{"q":{"x":0,"y":0,"z":0,"w":1,"z":0.5}}`: "conflict",
	} {
		if actual := mapText(t, mapper, message); actual != expected {
			t.Errorf("%s gives %s, expected %s", message, actual, expected)
		}
	}
}

func TestYawIsTheRotationAboutZ(t *testing.T) {
	mapper := runtime.Must(parseFields("v=yaw(q)")).NewMapper(Options{})
	for _, yaw := range []float64{-3, -1, 0, 0.5, 3.1} {
		// The quaternion of a yaw followed by a pitch of 0.4, with a length of 2.
		sinYaw, cosYaw := math.Sincos(yaw / 2)
		sinPitch, cosPitch := math.Sincos(0.2)
		for _, format := range []string{`{"q":{"w":%[4]v,"x":%[1]v,"y":%[2]v,"z":%[3]v}}`, `{"q":[%v,%v,%v,"%v"]}`} {
			text := mapText(t, mapper, fmt.Sprintf(format, -2*sinYaw*sinPitch, 2*cosYaw*sinPitch, 2*sinYaw*cosPitch, 2*cosYaw*cosPitch))
			if actual, err := strconv.ParseFloat(text, 64); err != nil || math.Abs(actual-yaw) > 1e-12 {
				t.Errorf("the yaw %v gives %s", yaw, text)
			}
		}
	}
	for _, invalid := range []string{"[0,0,0,0]", "[0,0,1]", "[0,0,0,1,0]", `{"z":0,"w":1}`, "[0,0,NaN,1]", "1.5"} {
		if actual := mapText(t, mapper, `{"q":`+invalid+"}"); actual[0] != '"' {
			t.Errorf("%s has the yaw %s", invalid, actual)
		}
	}
}

func TestSkippingNaNLeavesNoEmptyList(t *testing.T) {
	mapper := Fields{"v": {Path: NewPath("r[:]"), SkipsNaN: true}}.NewMapper(Options{})
	for message, expected := range map[string]string{`{"r":[NaN,1,"nan",Infinity]}`: "[1,Infinity]", `{"r":[NaN]}`: "null", `{"r":[]}`: "[]"} {
		if actual := mapText(t, mapper, message); actual != expected {
			t.Errorf("%s gives %s, expected %s", message, actual, expected)
		}
	}
}

func TestAnAbsentPathIsReportedWithTheNearest(t *testing.T) {
	mapper := runtime.Must(parseFields("a=position.x;b=twist.linaer;c=list;c.speed=setting.sped;d=twist.linear;e=gone")).NewMapper(Options{SampleCount: 2})
	mapText(t, mapper, `{"pose":{"pose":{"position":{"x":1}}},"twist":{"linear":1},"list":[{"setting":{"speed":1}}]}`)
	mapText(t, mapper, `{"gone":null}`)
	var actual []string
	for _, absentPath := range mapper.ListAbsentPaths() {
		actual = append(actual, absentPath.Name+":"+absentPath.Nearest[0])
	}
	if expected := "[a:pose.pose.position.x b:twist.linear c.speed:setting.speed]"; fmt.Sprint(actual) != expected {
		t.Errorf("got %v, expected %s", actual, expected)
	}
}

func TestAPathSelectsColumns(t *testing.T) {
	for _, test := range []struct{ header, row, fields, expected string }{
		{"__time,/odom/linear/x", "1,0.5", "a=/odom/linear/x;b=odom.linear.x;c=linear.x;d=/ODOM/Linear/X * 2", `"0.5" "0.5" "0.5" 1`},
		{"%time,field.pose.x", "1,0.5", "a=field.pose.x;b=pose.x;c=%time", `"0.5" "0.5" "1"`},
		{"field.r0,field.r1,field.r2,field.k1", "1,2,3,4", "a=r[1];b=r[1:3];c=field.r2;d=k1", `"2" ["2","3"] "3" "4"`},
		{"r[10],r[0],r[1]", ",1,2", "a=r;b=r[1];c=r[0:3]", `["1","2"] "2" null`},
		{"r.0,r.1,r.2", "1,,3", "a=r", `["1",null,"3"]`},
		{"r.0,r.1,x", ",,1", "a=r", ""},
		{"m[0]/Set/v,m[1]/Set/v", "1,2", "a=m;a.speed=set.V * 10", `[{"speed":10},{"speed":20}]`},
		{"q/x,q/y,q/z,q/w", "0,0,0,1", "a=yaw(q)", "0"},
		{"cell,Speed (m/s)", `{"a":[5]},2`, "a=cell.a[0];b=Speed (m/s)", `5 "2"`},
		{"a.x,a/x", "1,2", "v=A.x", `the columns "a.x" and "a/x" both match A.x: rename or remove one`},
	} {
		table := NewTable(strings.Split(test.header, ","), sheet.Style{}, "/odom")
		mapper := runtime.Must(parseFields(test.fields)).NewMapper(Options{Table: table})
		actual := fmt.Sprint(table.GetBindingError())
		if table.GetBindingError() == nil {
			actual = mapText(t, mapper, string(runtime.Must(table.AppendRow(nil, strings.Split(test.row, ",")))))
		}
		if actual != test.expected {
			t.Errorf("%s over %s gives %s, expected %s", test.fields, test.header, actual, test.expected)
		}
	}
}

func FuzzMapper(f *testing.F) {
	f.Add("a=x[1:].y * 2 + 1;a.b=yaw(.);c=['k'][0]", `{"x":[1,{"y":[0,0,0,1]}],"k":[NaN],"k":2}`, "x[1].y,field.k0,k")
	f.Fuzz(func(t *testing.T, assignments, message, header string) {
		fields, err := parseFields(assignments)
		var document wire.Document
		if err != nil || document.Parse([]byte(message)) != nil {
			return
		}
		names := strings.Split(header, ",")
		table := NewTable(names, sheet.Style{}, "")
		for _, mapper := range []*Mapper{fields.NewMapper(Options{SampleCount: 1}), fields.NewMapper(Options{Table: table})} {
			if mapper.Table != nil {
				row, _ := table.AppendRow(nil, names)
				if err := document.Parse(row); err != nil {
					t.Fatalf("%s: %v", row, err)
				}
			}
			values, _ := mapper.MapMessage(&document)
			for _, value := range values {
				if text, _ := wire.NormalizeJSON(value.JSON); !json.Valid(text) {
					t.Fatalf("%s is %s", value.Name, value.JSON)
				}
			}
			mapper.ListAbsentPaths()
		}
	})
}

// BenchmarkMapper maps every field of a message. Its time for each field should not grow with their number.
func BenchmarkMapper(b *testing.B) {
	for _, count := range []int{25, 250, 2500} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			fields, members := Fields{}, []string{}
			for i := range count {
				fields[fmt.Sprint("f", i)] = Field{Path: NewPath(fmt.Sprint("state.f", i))}
				members = append(members, fmt.Sprintf(`"f%d":%[1]d`, i))
			}
			mapper, payload := fields.NewMapper(Options{}), []byte(`{"state":{`+strings.Join(members, ",")+"}}")
			var document wire.Document
			for b.Loop() {
				_ = document.Parse(payload)
				_, _ = mapper.MapMessage(&document)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/field")
		})
	}
}
