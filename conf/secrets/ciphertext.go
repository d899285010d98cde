// Package secrets encrypts and decrypts the secrets of a site: age files, whole
// or as one line of a data file, and Ansible's vault format, which is only read.
//
// No key is read before something is to be decrypted, and nothing is decrypted
// twice. What is known to be ciphertext is never given out as a value.
package secrets

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"filippo.io/age/armor"

	"cdist/internal/textfile"
)

const (
	// ValuePrefix starts a value that holds an age file in base64, up to a "]".
	ValuePrefix = "ENC[age,"
	ageHeader   = "age-encryption.org/"
	vaultHeader = "$ANSIBLE_VAULT;"

	base64Letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
	blanks        = " \t\r\n"
)

// IsCiphertext reports whether a value of a data file is or holds ciphertext,
// whether or not it can be read here.
func IsCiphertext(text string) bool {
	return isVaultValue(text) || strings.Contains(text, ValuePrefix) || foreignTool(text) != ""
}

// IsAgeValue reports whether a value is written as ENC[age,...].
func IsAgeValue(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), ValuePrefix) }

func isVaultValue(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), vaultHeader) }

// foreignTool names the program whose ENC[...] stands anywhere in the text, or is "".
func foreignTool(text string) string {
	// eyaml may leave out the name of its method; its ciphertext is never this short.
	const shortestUnnamed = 64
	for {
		var found bool
		if _, text, found = strings.Cut(text, "ENC["); !found {
			return ""
		}
		inside, _, _ := strings.Cut(text, "]")
		method, payload, named := strings.Cut(inside, ",")
		switch {
		case method == "age":
		case named && strings.HasPrefix(payload, "data:"):
			return "sops"
		case named && (method == "PKCS7" || method == "GPG"),
			len(inside) >= shortestUnnamed && strings.Trim(inside, base64Letters+blanks+",_") == "":
			return "eyaml"
		}
	}
}

// ageFileIn unpacks ENC[age,...]. An editor may have folded the line.
func ageFileIn(text string) ([]byte, error) {
	if tool := foreignTool(text); tool != "" {
		return nil, fmt.Errorf("it is encrypted by %[1]s, which cdist cannot read; let a function that runs %[1]s serve this level "+
			"(data_hash: NAME in hiera.yaml), or store the value anew with `cdist secret set`", tool)
	}
	encoded, isFirst := strings.CutPrefix(strings.Join(strings.Fields(text), ""), ValuePrefix)
	encoded, rest, closed := strings.Cut(encoded, "]")
	switch {
	case !strings.Contains(text, ValuePrefix):
		return nil, errors.New("it is marked as a vault value, but does not start with " + vaultHeader)
	case !isFirst || rest != "":
		return nil, errors.New("ENC[age,...] must be the whole value; give it a key of its own, and write %{lookup('KEY')} here")
	case !closed:
		return nil, errors.New("it is damaged: the closing ] is missing")
	}
	file, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	return file, nil
}

// IsEncryptedFile reports whether a file is encrypted whole, by age or ansible-vault.
func IsEncryptedFile(content []byte) bool { return IsAgeFile(content) || isVaultFile(content) }

// IsAgeFile reports whether the content is an age file, binary or armored.
func IsAgeFile(content []byte) bool {
	return bytes.HasPrefix(content, []byte(ageHeader)) || isArmored(content)
}

// NeedsPassphrase reports whether the start of a file is that of an age file with a
// passphrase, which has no recipients.
func NeedsPassphrase(start []byte) bool {
	if isArmored(start) {
		// The error is that of the missing end.
		start, _ = io.ReadAll(armor.NewReader(bytes.NewReader(textfile.Decode(start))))
	}
	return bytes.HasPrefix(start, []byte(ageHeader+"v1\n-> scrypt "))
}

func isArmored(content []byte) bool   { return startsWith(content, armor.Header) }
func isVaultFile(content []byte) bool { return startsWith(content, vaultHeader) }

// HeaderBytes is how much of a file tells whether it is encrypted.
const HeaderBytes = 256

func startsWith(content []byte, header string) bool {
	start := textfile.Decode(content[:min(len(content), HeaderBytes)])
	return bytes.HasPrefix(bytes.TrimLeft(start, blanks), []byte(header))
}
