package wad

import (
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/bridle/bridle/actuators/doom/geometry"
)

// Map is the initial geometry and things of one level.
type Map struct {
	ID      MapID
	Things  []Thing
	Lines   []Line
	Sectors []Sector
	// Min and Max are the corners of the bounding box of Lines.
	Min, Max geometry.Vec

	nodes            []bspNode
	subsectorSectors []int // sector index by BSP subsector index
}

// Thing is an object placed in the map. Type is its editor number.
type Thing struct {
	Position geometry.Vec
	Type     int
}

// Line is a wall, or a border between two sectors.
type Line struct {
	geometry.Segment
	Front, Back        int  // sector indices; Back is -1 for a one-sided line
	Blocking           bool // impassable
	Special, Tag       int
	LowerTextureHeight int // minimum over the line's sides
}

// Sector is an area with one floor and one ceiling.
type Sector struct {
	Floor, Ceiling int
	Flat           string // name of the floor texture
	Special, Tag   int
	Lines          []int
}

// The binary record layouts of the map lumps.
type (
	rawThing     struct{ X, Y, _, Type, _ int16 }
	rawVertex    struct{ X, Y int16 }
	rawLine      struct{ From, To, Flags, Special, Tag, Front, Back uint16 }
	rawSeg       struct{ _, _, _, Line, Side, _ uint16 }
	rawSubsector struct{ _, FirstSeg uint16 }
	rawSide      struct {
		_           [12]byte
		Lower, _    lumpName
		SectorIndex uint16
	}
	rawSector struct {
		Floor, Ceiling  int16
		Flat, _         lumpName
		_, Special, Tag uint16
	}
	bspNode struct {
		X, Y, DX, DY int16
		_            [8]int16
		Children     [2]uint16
	}
)

const (
	noSide        = 0xffff
	subsectorFlag = 0x8000
)

// mapLumps lists the lumps of a map in file order, each with its record type.
var mapLumps = []struct {
	name   string
	record any
}{
	{"THINGS", rawThing{}}, {"LINEDEFS", rawLine{}}, {"SIDEDEFS", rawSide{}}, {"VERTEXES", rawVertex{}},
	{"SEGS", rawSeg{}}, {"SSECTORS", rawSubsector{}}, {"NODES", bspNode{}}, {"SECTORS", rawSector{}},
}

// CheckMapExists returns an error if the game has no map id.
func (g *Game) CheckMapExists(id MapID) error {
	if ids := g.maps; !slices.Contains(ids, id) {
		return fmt.Errorf("%s has no %s: its maps are %s to %s", filepath.Base(g.IWAD), id, ids[0], ids[len(ids)-1])
	}
	return nil
}

// ReadMap decodes and validates the map id.
func (g *Game) ReadMap(id MapID) (*Map, error) {
	if err := g.CheckMapExists(id); err != nil {
		return nil, err
	}
	marker := g.findLump(id.String())
	levelMap := &Map{ID: id}
	if err := levelMap.decodeLumps(g.lumps[marker+1:], g.readTextureHeights()); err != nil {
		return nil, fmt.Errorf("%s: %s: %w", g.lumps[marker].file, id, err)
	}
	return levelMap, nil
}

func (m *Map) decodeLumps(lumps []lump, textures map[string]int) error {
	data := map[string][]byte{}
	for i, expected := range mapLumps {
		if i >= len(lumps) || lumps[i].name != expected.name {
			return fmt.Errorf("lump %s is missing: the map must be in DOOM's original format, with its nodes built", expected.name)
		}
		if err := checkRecordCount(expected.name, len(lumps[i].data)/binary.Size(expected.record)); err != nil {
			return err
		}
		data[expected.name] = lumps[i].data
	}
	if len(lumps) > 10 && lumps[10].name == "BEHAVIOR" {
		return errors.New("the map is in Hexen's format, and must be in DOOM's")
	}
	for _, thing := range decodeRecords[rawThing](data["THINGS"]) {
		m.Things = append(m.Things, Thing{geometry.Vec{X: float64(thing.X), Y: float64(thing.Y)}, int(thing.Type)})
	}
	for _, sector := range decodeRecords[rawSector](data["SECTORS"]) {
		m.Sectors = append(m.Sectors, Sector{int(sector.Floor), int(sector.Ceiling), sector.Flat.String(), int(sector.Special), int(sector.Tag), nil})
	}
	vertices, sides := decodeRecords[rawVertex](data["VERTEXES"]), decodeRecords[rawSide](data["SIDEDEFS"])
	for i, raw := range decodeRecords[rawLine](data["LINEDEFS"]) {
		if !m.addLine(raw, vertices, sides, textures) {
			return fmt.Errorf("line %d references a vertex, side or sector that does not exist", i)
		}
	}
	m.nodes = decodeRecords[bspNode](data["NODES"])
	if !m.addSubsectors(decodeRecords[rawSubsector](data["SSECTORS"]), decodeRecords[rawSeg](data["SEGS"])) || !m.isBSPTreeValid() {
		return errors.New("the BSP nodes are corrupt or in an extended format: rebuild them in DOOM's original format")
	}
	return m.computeBounds()
}

// These limits bound the cost of building a map's navigation graph.
const (
	maxSpan            = 32_767 // the engine's fixed-point arithmetic overflows above this
	maxTotalLineLength = 4_000_000
	maxSpecials        = 4096
)

// computeBounds sets Min and Max. It returns an error if the map exceeds maxSpan, maxTotalLineLength or maxSpecials.
func (m *Map) computeBounds() error {
	length, specialCount := 0.0, 0
	m.Min, m.Max = m.Lines[0].A, m.Lines[0].A
	for _, line := range m.Lines {
		m.Min = geometry.Vec{X: min(m.Min.X, line.A.X, line.B.X), Y: min(m.Min.Y, line.A.Y, line.B.Y)}
		m.Max = geometry.Vec{X: max(m.Max.X, line.A.X, line.B.X), Y: max(m.Max.Y, line.A.Y, line.B.Y)}
		length, specialCount = length+line.Len(), specialCount+min(line.Special, 1)
	}
	switch span := m.Max.ChebyshevDist(m.Min); {
	case span > maxSpan:
		return fmt.Errorf("the map is %.0f units wide or high, and the limit is %d", span, maxSpan)
	case length > maxTotalLineLength:
		return fmt.Errorf("the map's lines are %.0f units long in total, and the limit is %d", length, maxTotalLineLength)
	case specialCount > maxSpecials:
		return fmt.Errorf("the map has %d lines with specials, and the limit is %d", specialCount, maxSpecials)
	}
	return nil
}

func (m *Map) addLine(raw rawLine, vertices []rawVertex, sides []rawSide, textures map[string]int) bool {
	if int(max(raw.From, raw.To)) >= len(vertices) || raw.Front == noSide {
		return false
	}
	getVertex := func(i uint16) geometry.Vec { return geometry.Vec{X: float64(vertices[i].X), Y: float64(vertices[i].Y)} }
	line := Line{
		Segment: geometry.Segment{A: getVertex(raw.From), B: getVertex(raw.To)}, Back: -1, LowerTextureHeight: 1 << 15,
		Blocking: raw.Flags&1 != 0 || raw.Back == noSide, Special: int(raw.Special), Tag: int(raw.Tag),
	}
	for i, side := range []uint16{raw.Front, raw.Back} {
		if side == noSide {
			continue
		} else if int(side) >= len(sides) || int(sides[side].SectorIndex) >= len(m.Sectors) {
			return false
		}
		sector := int(sides[side].SectorIndex)
		if i == 0 {
			line.Front = sector
		} else {
			line.Back = sector
		}
		line.LowerTextureHeight = min(line.LowerTextureHeight, textures[sides[side].Lower.String()])
		if line.Back != line.Front {
			m.Sectors[sector].Lines = append(m.Sectors[sector].Lines, len(m.Lines))
		}
	}
	m.Lines = append(m.Lines, line)
	return true
}
