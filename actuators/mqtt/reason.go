package mqtt

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"
)

// reasonError is a refusal by the broker, with its MQTT 5 reason code and optional reason string.
type reasonError struct {
	operation    string
	code         byte
	reasonString string
}

func newDisconnectError(packet *paho.Disconnect) error {
	return &reasonError{"closed the connection", packet.ReasonCode, packet.Properties.ReasonString}
}

func (e *reasonError) Error() string {
	// A code of 0x80 or more has the same name in every packet type.
	description := cmp.Or((&packets.Connack{ReasonCode: e.code}).Reason(), (&packets.Disconnect{ReasonCode: e.code}).Reason())
	text := fmt.Sprintf("the broker %s with reason code 0x%02X", e.operation, e.code)
	if name, _, found := strings.Cut(description, " - "); found && e.code >= packets.ConnackUnspecifiedError {
		text += " (" + name + ")"
	}
	if e.reasonString != "" {
		text += fmt.Sprintf(": %.200q", e.reasonString)
	}
	return text
}

var permanentReasonCodes = []byte{
	packets.ConnackUnsupportedProtocolVersion, packets.ConnackInvalidClientID, packets.ConnackBadUsernameOrPassword,
	packets.ConnackNotAuthorized, packets.ConnackBanned, packets.ConnackRetainNotSupported, packets.ConnackQoSNotSupported,
}

// isPermanentError reports whether err comes from the configuration of either side, so that a retry cannot succeed.
func isPermanentError(err error) bool {
	if refusal, ok := errors.AsType[*reasonError](err); ok {
		return slices.Contains(permanentReasonCodes, refusal.code)
	}
	_, isCertificateError := errors.AsType[*tls.CertificateVerificationError](err)
	return isCertificateError || errors.Is(err, paho.ErrInvalidArguments)
}

func isQuotaError(err error) bool {
	refusal, ok := errors.AsType[*reasonError](err)
	return ok && refusal.code == packets.PubackQuotaExceeded
}
