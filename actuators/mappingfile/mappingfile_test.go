package mappingfile

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/mqtttest"
	"github.com/bridle/bridle/internal/policyfile"
	"github.com/bridle/bridle/runtime"
)

func loadMapping(t *testing.T, text string) error {
	t.Helper()
	path := filepath.Join(t.TempDir(), "fleet.toml")
	policy := runtime.Must(filepath.Abs("../../examples/courier/courier.bridle"))
	if err := os.WriteFile(path, []byte(strings.Replace(text, `"courier.bridle"`, fmt.Sprintf("%q", policy), 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := LoadFleet(path, Overrides{}, slog.New(slog.DiscardHandler))
	return err
}

func TestTheMappingFilesOfTheExamplesAndTheGuideLoad(t *testing.T) {
	for _, path := range []string{"../../examples/mqtt/fleet.toml", "../../examples/vda5050/carrier.toml"} {
		if _, err := LoadFleet(path, Overrides{}, slog.New(slog.DiscardHandler)); err != nil {
			t.Error(err)
		}
	}
	guide := regexp.MustCompile("(?s)```toml\n(.*?)```").FindStringSubmatch(string(runtime.Must(os.ReadFile("../../docs/mqtt.md"))))[1]
	for _, text := range []string{guide, "\ufeff" + strings.ReplaceAll(guide, "\n", "\r\n")} {
		if err := loadMapping(t, text); err != nil {
			t.Error(err)
		}
	}
}

func TestAFaultyMappingFileIsRefusedWithItsCauseAndNoSecret(t *testing.T) {
	const secret, stopTable = "hunter2", "\n[actions.stop]\ntopic = 'r/{robot}/go'"
	t.Setenv("BRIDLE_MQTT_USERNAME", "")
	t.Setenv("BRIDLE_MQTT_PASSWORD", secret)
	for text, expected := range map[string]string{
		"tik = '1s'":                          "fleet.toml:2: there is no setting tik; did you mean tick?",
		"[broker]\ntick = '1s'":               "the last [table] above it",
		"[vda5050]\nahed = 1":                 "did you mean ahead?",
		"broker = 'localhost'":                "fleet.toml:2:10: this must be a table",
		"robots = 'r1'":                       "must be a list",
		"robots = [1]":                        "must be text",
		"max_robots = '5'":                    "must be a whole number",
		"[[broker]]":                          "single brackets",
		"[prefix]":                            "this is not a table",
		"prefix = site":                       "text goes in quotes",
		"metrics = '9500'":                    "metrics is an address",
		"tick = 100":                          "with its unit",
		"tick = '-1s'":                        "with its unit",
		`state = "C:\Users"`:                  "in single quotes",
		`state = "C:\data"`:                   "in single quotes",
		"state = “here”":                      "straight ones",
		"recordings.max_mb = 0,5":             "a fraction has a point",
		"# caf\xe9":                           "not UTF-8",
		"metrics = ':http'":                   "metrics is an address",
		"broker.url = 'localhost:99999'":      "must look like",
		"tick =\u00a0'1s'":                    "a no-break space",
		"tick = '25h'":                        "from 1ms to 24h",
		"robots = ['r1', 'R1']":               "only in letter case",
		"robots = ['a', 'b']\nmax_robots = 1": "there are 2, and max_robots is 1",
		"[[readings]]\nsequence = 'a['":       "is not a path",
		"[[readings]]\nfacts.zone = 'a[-1]'":  "is not a path",
		"[[readings]]\nfacts.battery = { path = 'b', scael = 2 }":    "fleet.toml:3: there is no setting",
		"[[readings]]\nfacts.parcels.id = 'b'":                       "goes in quotes",
		"[[readings]]\nfacts.battery = { scale = 2 }":                "needs either path or yaw",
		"[[readings]]\nfacts.battery = { path = 'b', scale = 0 }":    "cannot be zero",
		"[[readings]]\nfacts.battery = { path = 'b', offset = nan }": "must be finite",
		"[[readings]]\nfacts.zone = { path = 'b', scale = 2 }":       "zone is not a number",
		"[[readings]]\nfacts.battery = 'b[0:2]'":                     "battery is not a list",
		"[[readings]]\nfacts.'parcels.di' = 'b'":                     "the objects of parcels have no field di",
		"silence = '100ms'":                                          "at least two ticks",
		"prefix = 'a/#'":                                             "no wildcard",
		"robots = ['a/b']":                                           "none of / + #",
		"commands = 'all'":                                           "{robot} once",
		"commands = 'robots/{robot}/facts'":                          "overlaps robots/{robot}/facts",
		"commands = ''" + stopTable:                                  "drive needs a topic",
		"commands = 'bridle/orders/{robot}'":                         "overlaps bridle/orders/{robot}",
		"[actions.drive]\ntopic = '{robot}'":                         "the fallback needs one",
		"[actions.drve]" + stopTable:                                 "did you mean drive?",
		stopTable + "\npayload = '{sped}'":                           "not an argument of stop",
		stopTable + "\npayload = '{\"a\": }'":                        "starts like JSON",
		"[[readings]]\ntopic = '+/{robot}'":                          "no + or #",
		"[[readings]]\ntopic = '{robot}/+/x'\nfacts.batery = 'b'":    "did you mean battery?",
		"[[readings]]\ntopic = 'r/{robot}'\nfacts.battery = 'b'":     "fleet.toml: readings: no topic gives the fact zone",
		"[[readings]]\ntopic = 'bridle/{robot}/x'":                   "overlaps",
		"commands = 'x/{robot}'\n[vda5050]":                          "the standard sets the topics",
		"[broker]\npassword = '" + secret + "'":                      "fleet.toml:3: a password does not belong",
		"[broker]\nurl = 'mqtt://me:" + secret + "@localhost'":       "must not hold credentials",
		"[broker]\nurl = 'http://localhost'":                         "mqtt:// or mqtts://",
		"[broker]\nca_file = 'ca.crt'":                               "must start with mqtts://",
		"[broker]\nurl = 'localhost'":                                "no user",
		"[broker]\nurl = 'broker.invalid'\nusername = 'me'":          "unencrypted",
	} {
		actual := fmt.Sprint(loadMapping(t, "policy = \"courier.bridle\"\n"+text))
		if !strings.Contains(actual, expected) || strings.Contains(actual, secret) {
			t.Errorf("%s\ngave %s\nexpected %s", text, actual, expected)
		}
	}
}

func FuzzMappingFile(f *testing.F) {
	for _, name := range []string{"mqtt/fleet.toml", "vda5050/carrier.toml"} {
		f.Add(runtime.Must(os.ReadFile("../../examples/" + name)))
	}
	f.Add([]byte("robots = ['a']\nsilence = '3 s'\nmetrics = ':1'\ncommands = ''\n[recordings]\nmax_mb = 0.5\n[[readings]]\ntime = 'a[0].b'"))
	policies := []*runtime.Policy{
		runtime.Must(policyfile.Load("../../examples/courier/courier.bridle")), runtime.Must(policyfile.Load("../../examples/vda5050/carrier.bridle")),
	}
	path := filepath.Join(f.TempDir(), "fleet.toml")
	f.Fuzz(func(t *testing.T, text []byte) {
		var file fileContents
		mqtttest.RequireNoError(t, os.WriteFile(path, text, 0o600))
		if err := mqtt.DecodeFile(path, &file); err != nil {
			if !strings.HasPrefix(err.Error(), path) {
				t.Fatalf("the file is not named in: %v", err)
			}
			return
		}
		file.ResolvePaths(path)
		broker := &file.Broker
		broker.PasswordFile, broker.CAFile, broker.CertFile, broker.KeyFile = "", "", "", "" // so that no generated path is opened; newFleet opens no socket
		for _, policy := range policies {
			_, _ = file.newFleet(policy, slog.New(slog.DiscardHandler))
		}
	})
}

func TestAnOversizedFileAndAMissingPolicyAreReported(t *testing.T) {
	if err := loadMapping(t, strings.Repeat("#", 1<<20+1)); !strings.Contains(fmt.Sprint(err), "larger than 1 MiB") {
		t.Errorf("a large file gave %v", err)
	}
	if err := loadMapping(t, "policy = 'gone.bridle'"); !strings.Contains(fmt.Sprint(err), "fleet.toml: policy: ") {
		t.Errorf("a missing policy gave %v", err)
	}
}

func TestTheExamplesAcceptOrdersWithDurations(t *testing.T) {
	for _, path := range []string{"../../examples/mqtt/fleet.toml", "../../examples/vda5050/carrier.toml"} {
		if _, err := LoadFleet(path, Overrides{InitialOrders: []string{"halt for 10 minutes"}}, slog.New(slog.DiscardHandler)); err != nil {
			t.Error(err)
		}
	}
}
