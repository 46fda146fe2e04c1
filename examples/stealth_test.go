package examples

import (
	"os"
	"testing"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/policyfile"
	"github.com/bridle/bridle/runtime"
)

func TestTheStealthPoliciesPassTheirScenarios(t *testing.T) {
	for _, role := range []string{"guard", "sniper", "captain", "ally", "raider"} {
		path := "stealth/" + role + ".scenarios"
		checkScenarios(t, runtime.Must(policyfile.Load("stealth/"+role+".bridle")), core.Decode(path, runtime.Must(os.ReadFile(path))))
	}
}

func TestTheSniperHasAtMostTenLines(t *testing.T) {
	source := runtime.Must(os.ReadFile("stealth/sniper.bridle"))
	if lineCount := len(codeLinePattern.FindAll(source, -1)); lineCount > 10 {
		t.Errorf("sniper.bridle has %d lines of code", lineCount)
	}
}
