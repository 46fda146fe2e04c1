package mappingfile

import (
	"fmt"
	"strings"
	"testing"
)

func TestFaultyTargetsAndBroadcastTopicsAreRefused(t *testing.T) {
	const robotReadings = "[[readings]]\ntopic = 'r/{robot}'\n"
	for _, test := range [][2]string{
		{"robots = ['All']", "no robot may be called"},
		{"groups.all = []", "already a target"},
		{"groups.a = ['r1', 'A']", "address that group"},
		{"groups.'a/b' = []", "none of / + #"},
		{"groups.a = ['r*']", "list each robot"},
		{"groups.a = 'r1'", "must be a list"},
		{"robots = ['rover']\ngroups.a = ['rovre']", "did you mean rover?"},
		{"supervisors = ['']", "supervisors: the name"},
		{"position.x = 'zone'", "no numeric fact zone"},
		{"commands = 'bridle/orders/all/{robot}'", "overlaps"},
		{"[[readings]]\ntopic = 'site/fire'", "must have {robot}"},
		{robotReadings + "[[readings]]\ntopic = 's/{robots}'", "must have {robot}"},
		{robotReadings + "[[readings]]\ntopic = 'site/+'", "no + or #"},
		{robotReadings + "[[readings]]\ntopic = 'r/fire'", "overlaps"},
	} {
		if actual := fmt.Sprint(loadMapping(t, "policy = \"courier.bridle\"\n"+test[0])); !strings.Contains(actual, test[1]) {
			t.Errorf("for %q, got %q, expected %q", test[0], actual, test[1])
		}
	}
}
