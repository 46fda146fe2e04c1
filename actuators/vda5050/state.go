package vda5050

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/buger/jsonparser"
)

// state holds the fields of a state message that Bridle uses.
type state struct {
	Version            string
	Timestamp          string
	SerialNumber       string
	OrderID            string
	OrderUpdateID      int
	LastNodeID         string
	LastNodeSequenceID int
	NodeStates         []nodeState
	EdgeStates         []struct{}
	ActionStates       []actionState
	Driving            bool
	Paused             *bool // nil if the vehicle omits it
	OperatingMode      string
	Loads              []struct{} // nil if the vehicle omits it
	Errors             []vehicleError

	AGVPosition *struct {
		X, Y                float64
		MapID               string
		PositionInitialized bool
	}
	BatteryState struct {
		BatteryCharge json.Number
		Charging      bool
	}
	SafetyState struct {
		EStop          string
		FieldViolation bool
	}

	// instantActionCount is the number of Bridle's instant actions in ActionStates.
	instantActionCount int
}

type nodeState struct {
	NodeID     string
	SequenceID int
	Released   bool
}

type actionState struct{ ActionID, ActionStatus string }

type vehicleError struct {
	ErrorType, ErrorLevel, ErrorDescription string
	ErrorReferences                         []errorReference
}

type errorReference struct{ ReferenceKey, ReferenceValue string }

const statusFinished, statusFailed = "FINISHED", "FAILED"

const supportedVersionsHint = "and Bridle supports only VDA 5050 2.x"

// requiredFields lists the fields whose zero values would mean idle or safe.
var requiredFields = [][]string{
	{"orderId"}, {"orderUpdateId"}, {"lastNodeId"}, {"lastNodeSequenceId"}, {"nodeStates"}, {"edgeStates"}, {"actionStates"},
	{"driving"}, {"operatingMode"}, {"errors"}, {"batteryState", "batteryCharge"}, {"batteryState", "charging"},
	{"safetyState", "eStop"}, {"safetyState", "fieldViolation"},
}

func parseState(payload []byte, serialNumber string) (*state, error) {
	// The version is checked first, because other versions lack required fields.
	if version, _ := jsonparser.GetString(payload, "version"); !strings.HasPrefix(version, "2.") {
		return nil, fmt.Errorf("its version is %.20q, %s", version, supportedVersionsHint)
	}
	for _, keys := range requiredFields {
		if _, valueType, _, err := jsonparser.Get(payload, keys...); err != nil || valueType == jsonparser.Null {
			return nil, fmt.Errorf("it has no %s", strings.Join(keys, "."))
		}
	}
	s := &state{}
	if err := json.Unmarshal(payload, s); err != nil {
		return nil, err
	}
	if s.SerialNumber != serialNumber {
		return nil, fmt.Errorf("its serialNumber is %.80q, but its topic has %q", s.SerialNumber, serialNumber)
	}
	for _, a := range s.ActionStates {
		if a.isInstantAction() {
			s.instantActionCount++
		}
	}
	return s, nil
}

func (a actionState) isInstantAction() bool {
	return strings.HasPrefix(a.ActionID, instantActionIDPrefix)
}

func isActiveStatus(status string) bool {
	return status != "" && status != statusFinished && status != statusFailed
}

// isBusy reports whether the vehicle's order has any node, edge or action left.
func (s *state) isBusy() bool {
	return len(s.NodeStates)+len(s.EdgeStates) > 0 || slices.ContainsFunc(s.ActionStates, func(a actionState) bool {
		return a.ActionStatus != statusFinished && a.ActionStatus != statusFailed && !a.isInstantAction()
	})
}

func (s *state) isAutomatic() bool {
	return s.OperatingMode == "AUTOMATIC" || s.OperatingMode == "SEMIAUTOMATIC"
}

// getActionStatus returns the status of the action actionID, or "" if s does not list it.
func (s *state) getActionStatus(actionID string) string {
	if i := slices.IndexFunc(s.ActionStates, func(a actionState) bool { return a.ActionID == actionID }); i >= 0 {
		return s.ActionStates[i].ActionStatus
	}
	return ""
}

// findError returns the first error of s that has a reference with this key and value, or nil.
func (s *state) findError(key, value string) error {
	for _, e := range s.Errors {
		if slices.Contains(e.ErrorReferences, errorReference{key, value}) {
			return e
		}
	}
	return nil
}

func (e vehicleError) Error() string {
	return fmt.Sprintf("%.100s: %.300s", e.ErrorType, e.ErrorDescription)
}

func (e vehicleError) equals(other vehicleError) bool { return reflect.DeepEqual(e, other) }

// getReference returns the value of the first reference with key, or "".
func (e vehicleError) getReference(key string) string {
	for _, reference := range e.ErrorReferences {
		if reference.ReferenceKey == key {
			return reference.ReferenceValue
		}
	}
	return ""
}
