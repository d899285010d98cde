package keys

import (
	"bytes"
	"crypto/hmac"
	"crypto/rsa"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"cdist/remote/internal/sshconfig"
)

// The markers of known_hosts. Its lines are matched here because x/crypto's package
// differs from ssh in letter case, ports, revocations and authorities.
const (
	authority = "@cert-authority"
	revoked   = "@revoked"
)

// hostLine is a line of known_hosts. Its key is parsed only once its names match.
type hostLine struct {
	file               string
	number             int
	marker, names, key string
}

// hostFiles is the content of an endpoint's known_hosts files.
type hostFiles struct {
	lines []hostLine
	// unreadable matters only for a host that the other files do not know.
	unreadable error
}

func hostKeyFiles(e *sshconfig.Endpoint) []string {
	return slices.Concat(e.UserHostKeys, e.MoreHostKeys)
}

func readHostFiles(e *sshconfig.Endpoint) (read hostFiles) {
	for _, file := range hostKeyFiles(e) {
		content, err := os.ReadFile(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			read.unreadable = err
		}
		for i, text := range strings.Split(string(content), "\n") {
			line, words := hostLine{file: file, number: i + 1}, strings.Fields(text)
			if len(words) > 0 && words[0][0] == '@' {
				line.marker, words = words[0], words[1:]
			}
			if len(words) >= 3 && words[0][0] != '#' {
				line.names, line.key = words[0], words[1]+" "+words[2]
				read.lines = append(read.lines, line)
			}
		}
	}
	return read
}

func (l hostLine) matches(name string) bool {
	hashed, isHashed := strings.CutPrefix(l.names, "|1|")
	if !isHashed {
		return sshconfig.Matches(strings.ToLower(l.names), name)
	}
	encodedSalt, sum, _ := strings.Cut(hashed, "|")
	salt, _ := base64.StdEncoding.DecodeString(encodedSalt) // A broken salt matches nothing.
	hash := hmac.New(sha1.New, salt)
	hash.Write([]byte(name))
	return base64.StdEncoding.EncodeToString(hash.Sum(nil)) == sum
}

type record struct {
	hostLine
	public ssh.PublicKey
}

// records returns what the lines with the marker say of a name. Like ssh, it skips broken ones.
func (f hostFiles) records(marker, name string) (found []record) {
	for _, line := range f.lines {
		if line.marker != marker || !line.matches(name) {
			continue
		}
		if key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line.key)); err == nil {
			found = append(found, record{line, key})
		}
	}
	return found
}

func (f hostFiles) has(marker, name string, key ssh.PublicKey) bool {
	return slices.ContainsFunc(f.records(marker, name), func(r record) bool { return Same(r.public, key) })
}

// Same reports whether both are the same key.
func Same(a, b ssh.PublicKey) bool {
	return a != nil && b != nil && bytes.Equal(a.Marshal(), b.Marshal())
}

// Bare returns the key in a certificate, and any other key as it is.
func Bare(key ssh.PublicKey) ssh.PublicKey {
	if certificate, ok := key.(*ssh.Certificate); ok {
		return certificate.Key
	}
	return key
}

// CheckSize refuses an RSA key that is shorter than e allows.
func CheckSize(e *sshconfig.Endpoint, key ssh.PublicKey) error {
	if known, ok := Bare(key).(ssh.CryptoPublicKey); ok {
		if public, ok := known.CryptoPublicKey().(*rsa.PublicKey); ok && public.N.BitLen() < e.LeastRSABits {
			return fmt.Errorf("it has %d bits, and RequiredRSASize is %d", public.N.BitLen(), e.LeastRSABits)
		}
	}
	return nil
}

// SignatureAlgorithms returns those with which e lets the user's key sign.
func SignatureAlgorithms(e *sshconfig.Endpoint, key ssh.PublicKey) (allowed []string) {
	for _, algorithm := range e.UserKeys {
		plain := withoutCertificate(algorithm)
		if keyType(plain) == Bare(key).Type() && (plain == algorithm) == (key.Type() == Bare(key).Type()) {
			allowed = append(allowed, plain)
		}
	}
	return allowed
}

func withoutCertificate(algorithm string) string {
	if strings.HasPrefix(algorithm, "sk-") {
		return strings.Replace(algorithm, "-cert-v01", "", 1)
	}
	return strings.TrimSuffix(algorithm, "-cert-v01@openssh.com")
}

func keyType(algorithm string) string {
	if strings.HasPrefix(algorithm, "rsa-sha2-") {
		return ssh.KeyAlgoRSA
	}
	return algorithm
}
