package mqtt_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/mqtttest"
	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/runtime"
)

// writeCertificate writes NAME.crt and NAME.key: a certificate for loopback that is self-signed.
func writeCertificate(t *testing.T, name string) {
	t.Helper()
	key := runtime.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: filepath.Base(name)}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	certificate := runtime.Must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	requireNoError(t, os.WriteFile(name+".crt", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600))
	requireNoError(t, os.WriteFile(name+".key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: runtime.Must(x509.MarshalPKCS8PrivateKey(key))}), 0o600))
}

func TestTLSAndCredentials(t *testing.T) {
	const password = "test-only-7Qx"
	env := &fixture{t: t, directory: t.TempDir(), policy: roverPolicy}
	resolvePath := func(name string) string { return filepath.Join(env.directory, name) }
	writeCertificate(t, resolvePath("broker"))
	writeCertificate(t, resolvePath("client"))
	requireNoError(t, mqtttest.NewCommand(t, need.Program(t, "mosquitto_passwd"), "-b", "-c", resolvePath("users"), "bridle", password).Run())
	requireNoError(t, os.WriteFile(resolvePath("secret"), []byte(password+"\r\n"), 0o600))
	env.broker = mqtttest.NewBroker(t, "password_file "+resolvePath("users"), "require_certificate true",
		"cafile "+resolvePath("client.crt"), "certfile "+resolvePath("broker.crt"), "keyfile "+resolvePath("broker.key"))
	settings := fmt.Sprintf("robots = ['r1']\n[broker]\nurl = 'mqtts://%s'\nusername = 'bridle'\ncert_file = 'client.crt'\nkey_file = 'client.key'\n", env.broker.Address)
	const caSetting = "ca_file = 'broker.crt'\n"

	t.Setenv("BRIDLE_MQTT_PASSWORD", "")
	fromFile := env.serveFleet(settings + caSetting + "password_file = 'secret'")
	requireNoError(t, fromFile.stopAndWait())
	t.Setenv("BRIDLE_MQTT_PASSWORD", password)
	fromEnvironment := env.serveFleet(settings + caSetting)
	requireNoError(t, fromEnvironment.stopAndWait())
	requireContains(t, env.startFleet(settings).waitForExit(), "unknown authority")
	t.Setenv("BRIDLE_MQTT_PASSWORD", password+"x")
	withWrongPassword := env.startFleet(settings + caSetting)
	requireContains(t, withWrongPassword.waitForExit(), "reason code 0x87 (Not authorized)")
	if output := fmt.Sprint(&fromFile.log, &fromEnvironment.log, &withWrongPassword.log, withWrongPassword.waitForExit()); strings.Contains(output, password) {
		t.Fatal(output)
	}
}
