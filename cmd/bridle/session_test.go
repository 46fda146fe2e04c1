package main

import (
	"testing"

	"github.com/bridle/bridle/play"
)

func TestNoLearningAlsoAppliesToAPolicyThatIsSwappedIn(t *testing.T) {
	for _, noLearning := range []bool{false, true} {
		policy, err := (&worldFlags{noLearning: noLearning}).loadPolicyFile("../../sim/warehouse/warehouse.bridle")
		if err != nil || play.CanLearn(policy) == noLearning {
			t.Errorf("--no-learning=%v has the opposite effect: %v", noLearning, err)
		}
	}
}
