package doom_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/bridle/bridle/actuators/doom"
	"github.com/bridle/bridle/actuators/doom/wad"
	"github.com/bridle/bridle/internal/doomtest"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/fighter"
)

// Final DOOM's executable leaves a teleported player in the air, and other engines select that behaviour by the IWAD's name.
func TestFinalDOOMDemoPlaysInAnotherEngine(t *testing.T) {
	corridor := doomtest.BuildCorridorWAD("PWAD",
		room{Length: 256, Floor: 160, Ceiling: 256},
		room{Length: 64, Floor: 160, Ceiling: 256, Entry: line{Special: 97, Tag: 1}},
		room{Length: 16},
		room{Length: 128, Floor: -400, Ceiling: 256, Tag: 1, Things: []int16{14}},
		room{Length: 512, Floor: -400, Ceiling: 256, Wall: line{Special: 11}})
	pwad := doomtest.WriteTempWAD(t, bytes.Replace(corridor, []byte("E1M1\x00"), []byte("MAP01"), 1))
	for _, name := range []string{"doom2.wad", "TNT.WAD", "plutonia.wad"} {
		t.Run(name, func(t *testing.T) {
			iwad, id := filepath.Join(t.TempDir(), name), wad.MapID{Number: 1}
			if err := os.Symlink(doomtest.RequireFreedoom(t, "2"), iwad); err != nil {
				t.Fatal(err)
			}
			body, pilot := startGame(t, doom.Setup{Game: doomtest.OpenGame(t, iwad, pwad), Map: id, Through: id, Skill: 3, TimeoutTics: 1000})
			if outcome := playTicks(t, pilot, doom.UnlimitedTicks, nil); outcome != fighter.Cleared {
				t.Fatalf("%s: %+v", outcome, body.Summary())
			}
			if err := body.VerifyWithReferee(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
}

// A version 1.9 demo cannot record that a UMAPINFO lump changed the order of the maps.
func TestUMAPINFODoesNotChangeMapOrder(t *testing.T) {
	const mapInfo, headerSize = "map E1M1 { next = \"E1M3\" }\n", 12
	var pwad []byte
	for _, field := range []any{
		[]byte("PWAD"), [2]int32{1, int32(headerSize + len(mapInfo))}, []byte(mapInfo),
		[2]int32{headerSize, int32(len(mapInfo))}, []byte("UMAPINFO"),
	} {
		pwad = runtime.Must(binary.Append(pwad, binary.LittleEndian, field))
	}
	setup := newCorridorSetup(t, plainRoom, exitRoom)
	setup.Game = doomtest.OpenGame(t, setup.Game.IWAD, setup.Game.PWADs[0], doomtest.WriteTempWAD(t, pwad))
	setup.Through.Number = 2
	body, pilot := startGame(t, setup)
	playTicks(t, pilot, 300, nil)
	if id := body.Map().ID; id != setup.Through {
		t.Errorf("the map after E1M1 is %s, expected E1M2", id)
	}
}

func TestAutosaveWritesCompleteDemosDuringTheGame(t *testing.T) {
	body, _ := startGame(t, newCorridorSetup(t, plainRoom, exitRoom))
	path := filepath.Join(t.TempDir(), "run.lmp")
	driven := body.WithDemoAutosave(body, path)
	for range 2 {
		runtime.Must(driven.Act(fighter.Intent{Move: fighter.Advance}))
		if saved := runtime.Must(os.ReadFile(path)); !bytes.Equal(saved, body.EncodeDemo()) {
			t.Fatalf("the file holds %v, expected %v", saved, body.EncodeDemo())
		}
		time.Sleep(time.Second) // the save interval
	}
}
