package testhost

import (
	"crypto/ed25519"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"
)

// key returns the private key at path, first making it and path.pub if needed.
func key(t testing.TB, path string) ssh.Signer {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		_, private, err := ed25519.GenerateKey(nil)
		Must(t, err)
		block, err := ssh.MarshalPrivateKey(private, "")
		Must(t, err)
		content = pem.EncodeToMemory(block)
		appendTo(t, path, string(content))
	}
	signer, err := ssh.ParsePrivateKey(content)
	Must(t, err)
	Must(t, os.WriteFile(path+".pub", []byte(publicLine(signer)), 0o644))
	return signer
}

func userKey(t testing.TB, home string) ssh.Signer {
	t.Helper()
	return key(t, filepath.Join(home, ".ssh", "id_ed25519"))
}

func publicLine(signer ssh.Signer) string {
	return string(ssh.MarshalAuthorizedKey(signer.PublicKey()))
}

func appendTo(t testing.TB, path, text string) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	Must(t, err)
	defer file.Close()
	_, err = file.WriteString(text)
	Must(t, err)
}
