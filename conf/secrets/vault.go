package secrets

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	vaultPasswordVariable = "ANSIBLE_VAULT_PASSWORD_FILE"
	vaultIterations       = 10000
	vaultKeyBytes         = 32
)

var errVaultDamaged = errors.New("the Ansible vault is damaged")

// vault is the body of the formats 1.1 and 1.2, which differ only in a label.
type vault struct{ salt, mac, ciphertext []byte }

// parseVault reads a header and the hex of three lines, each of which is hex again.
func parseVault(text string) (vault, error) {
	header, body, _ := strings.Cut(strings.TrimSpace(text), "\n")
	fields := strings.Split(strings.TrimSpace(header), ";")
	if len(fields) < 3 || body == "" {
		return vault{}, fmt.Errorf("%w: its header must be a line of its own, as after `!vault |`", errVaultDamaged)
	}
	if version, method := fields[1], fields[2]; version != "1.1" && version != "1.2" || method != "AES256" {
		return vault{}, fmt.Errorf("the Ansible vault has the format %.10s with %.10s, but only 1.1 and 1.2 with AES256 are known", version, method)
	}
	outer, err := hex.DecodeString(strings.Join(strings.Fields(body), ""))
	parts := bytes.Split(outer, []byte("\n"))
	if err != nil || len(parts) != 3 {
		return vault{}, errVaultDamaged
	}
	for i, part := range parts {
		if parts[i], err = hex.AppendDecode(nil, part); err != nil {
			return vault{}, errVaultDamaged
		}
	}
	return vault{parts[0], parts[1], parts[2]}, nil
}

func (k *Keyring) openVault(text string) (string, error) {
	v, err := parseVault(text)
	if err != nil {
		return "", err
	}
	password, err := k.vaultPassword()
	if err != nil {
		return "", err
	}
	keys, err := pbkdf2.Key(sha256.New, password, v.salt, vaultIterations, 2*vaultKeyBytes+aes.BlockSize)
	if err != nil {
		return "", err
	}
	cipherKey, macKey, counter := keys[:vaultKeyBytes], keys[vaultKeyBytes:2*vaultKeyBytes], keys[2*vaultKeyBytes:]
	mac := hmac.New(sha256.New, macKey)
	if mac.Write(v.ciphertext); !hmac.Equal(mac.Sum(nil), v.mac) {
		return "", fmt.Errorf("the password from %s does not open the Ansible vault, or that is damaged; check %s",
			os.Getenv(vaultPasswordVariable), vaultPasswordVariable)
	}
	block, err := aes.NewCipher(cipherKey)
	if err != nil {
		return "", err
	}
	padded := v.ciphertext
	cipher.NewCTR(block, counter).XORKeyStream(padded, padded)
	if len(padded) == 0 || int(padded[len(padded)-1]) > len(padded) {
		return "", errVaultDamaged
	}
	return string(padded[:len(padded)-int(padded[len(padded)-1])]), nil
}

// readVaultPassword follows Ansible: an executable file is run, and prints the password.
func readVaultPassword() (string, error) {
	path := os.Getenv(vaultPasswordVariable)
	if path == "" {
		return "", errors.New("it is an Ansible vault; name the file with its password in " + vaultPasswordVariable)
	}
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		path = filepath.Join(os.Getenv("HOME"), rest)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
		program := exec.Command(path)
		program.Stderr = os.Stderr
		output, err := program.Output()
		if err != nil {
			return "", fmt.Errorf("%s names an executable file, so it was run: %s: %w", vaultPasswordVariable, path, err)
		}
		return strings.Trim(string(output), "\r\n"), nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("%s: %w", vaultPasswordVariable, err)
	}
	return strings.Trim(string(content), blanks+"\v\f"), nil
}
