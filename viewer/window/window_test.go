package window

import "testing"

func TestTheScaleFactorIsKeptWhileThereIsNoMonitor(t *testing.T) {
	for previous, expected := range map[float64]float64{0: 1, 2: 2} {
		if actual := scaleFactor(nil, previous); actual != expected {
			t.Errorf("after %v: got %v, expected %v", previous, actual, expected)
		}
	}
}
