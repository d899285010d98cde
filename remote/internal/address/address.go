// Package address reads and spells the names of targets, and refuses unsafe ones.
package address

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
)

// Target is a host as the user named it. User and Port are zero unless given.
type Target struct {
	User  string
	Host  string // without brackets; "localhost" for @local
	Port  int
	Local bool
}

const LocalName = "@local"

// ParseTarget is the inverse of String. It checks the user and the host.
func ParseTarget(text string) (Target, error) {
	if text == LocalName {
		return Target{Host: "localhost", Local: true}, nil
	}
	target, err := splitTarget(text)
	if err != nil {
		return Target{}, fmt.Errorf("invalid host %q: %w; write [user@]name[:port] or %s", text, err, LocalName)
	}
	return target, nil
}

func splitTarget(text string) (Target, error) {
	var target Target
	if at := strings.LastIndexByte(text, '@'); at >= 0 {
		target.User, text = text[:at], text[at+1:]
		if err := CheckUser(target.User); err != nil {
			return target, err
		}
	}
	host, port, hasPort := text, "", false
	switch {
	case strings.HasPrefix(text, "["):
		inside, rest, closed := strings.Cut(text[1:], "]")
		port, hasPort = strings.CutPrefix(rest, ":")
		if !closed || rest != "" && !hasPort {
			return target, errors.New("brackets must enclose the whole address")
		}
		host = inside
	case strings.Count(text, ":") == 1:
		host, port, hasPort = strings.Cut(text, ":")
	}
	if hasPort {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return target, errors.New("the port must be a number from 1 to 65535")
		}
		target.Port = int(number)
	}
	target.Host = host
	return target, CheckHost(host)
}

// CheckUser refuses a name that is not safe as a shell word or an argument.
func CheckUser(user string) error { return checkWord("user name", user, "._-+@") }

// CheckHost refuses a host that is not safe as a file name or a shell word.
func CheckHost(host string) error {
	if strings.Contains(host, "..") || host == "." {
		return errors.New("the name has an empty part")
	}
	if !strings.Contains(host, ":") {
		return checkWord("name", host, "._-+")
	}
	if _, err := netip.ParseAddr(host); err != nil {
		return errors.New("it has several colons but is no IPv6 address")
	}
	return checkWord("address", host, ":.%_-")
}

func checkWord(what, word, punctuation string) error {
	switch {
	case word == "":
		return fmt.Errorf("the %s is empty", what)
	case word[0] == '-':
		return fmt.Errorf("the %s starts with a dash", what)
	case len(word) > 255:
		return fmt.Errorf("the %s is longer than 255 bytes", what)
	}
	for _, r := range word {
		alphanumeric := r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
		if !alphanumeric && !strings.ContainsRune(punctuation, r) {
			return fmt.Errorf("the %s contains %q", what, r)
		}
	}
	return nil
}

// String spells the target so that ParseTarget reads it back.
func (t Target) String() string {
	if t.Local {
		return LocalName
	}
	text := t.Host
	if t.Port != 0 {
		text = Bracketed(t.Host) + ":" + strconv.Itoa(t.Port)
	}
	if t.User != "" {
		text = t.User + "@" + text
	}
	return text
}

// Bracketed spells a host so that a colon may follow it.
func Bracketed(host string) string {
	if strings.Contains(host, ":") {
		return "[" + host + "]"
	}
	return host
}
