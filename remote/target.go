// Package remote gets shell code to a target and its answers back, over SSH,
// through a user's own transport command, or on this machine. It knows nothing
// of objects.
//
// A Session keeps one shell running on the target and feeds it Batches; a Batch
// is one round trip and never starts before all of it has arrived. The login
// shell only ever parses a short fixed command, so it may be csh or fish.
// Replies are framed by a random marker, held in bounded memory, and never run
// as code or used as a path on the controller.
package remote

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"cdist/internal/shell"
	"cdist/remote/internal/sshconfig"
)

// Target is a host as the user named it. User and Port are zero unless given.
type Target struct {
	User  string
	Host  string // without brackets; "localhost" for @local
	Port  int
	Local bool
}

const localName = "@local"

// ParseTarget reads [user@]name[:port], [v6]:port, a bare IPv6 address or
// @local. The Host of the result is safe as a file name and as a shell word.
func ParseTarget(text string) (Target, error) {
	if text == localName {
		return Target{Host: "localhost", Local: true}, nil
	}
	target, err := splitTarget(text)
	if err != nil {
		return Target{}, fmt.Errorf("invalid host %q: %w; write [user@]name[:port] or %s", text, err, localName)
	}
	return target, nil
}

func splitTarget(text string) (Target, error) {
	var target Target
	if at := strings.LastIndexByte(text, '@'); at >= 0 {
		target.User, text = text[:at], text[at+1:]
		if err := checkUser(target.User); err != nil {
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
	return target, checkHost(host)
}

func checkUser(user string) error { return checkWord("user name", user, "._-+@") }

func checkHost(host string) error {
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
		return localName
	}
	text := t.Host
	if t.Port != 0 {
		text = t.bracketed() + ":" + strconv.Itoa(t.Port)
	}
	if t.User != "" {
		text = t.User + "@" + text
	}
	return text
}

func (t Target) bracketed() string {
	if strings.Contains(t.Host, ":") {
		return "[" + t.Host + "]"
	}
	return t.Host
}

// Options say how to reach a target. The zero value is SSH as the user has
// configured it.
type Options struct {
	User      string // applies where the Target has none
	Port      int    // applies where the Target has none
	Address   string // if set, is connected to in place of the Target's Host
	Become    string // "", "sudo" or "doas"
	AcceptNew bool   // record the key of an unknown host instead of refusing it
	AskPass   bool   // ask for a password, once, for the targets that take no key
	Family    int    // 4 or 6 restricts the address family

	// Timeout bounds connecting and each Command. With zero, connecting has a
	// default limit and commands have none.
	Timeout time.Duration

	// RemoteExec and RemoteCopy replace SSH with commands that work like ssh and
	// scp. They are split at white space, and get Env (NAME=value) in addition
	// to this process's environment.
	RemoteExec, RemoteCopy string
	Env                    []string

	Shell string // the shell on the target; default /bin/sh
}

const defaultConnectTimeout = sshconfig.DefaultConnectTimeout

// reached gives the target with the host that is connected to.
func (o Options) reached(target Target) Target {
	target.Host = cmp.Or(o.Address, target.Host)
	return target
}

func (o Options) check() error {
	if o.Address != "" {
		if err := checkHost(o.Address); err != nil {
			return fmt.Errorf("invalid address %q: %w", o.Address, err)
		}
	}
	switch {
	case o.Become != "" && o.Become != "sudo" && o.Become != "doas":
		return fmt.Errorf("--become takes sudo or doas, not %q", o.Become)
	case o.Port < 0 || o.Port > 65535:
		return fmt.Errorf("port %d is not between 1 and 65535", o.Port)
	case o.AskPass && strings.TrimSpace(o.RemoteExec) != "":
		return errors.New("--ask-pass is for the built-in SSH client, which --remote-exec replaces; leave out one of them")
	case o.User != "":
		return checkUser(o.User)
	}
	return nil
}

func (o Options) shellCommand() string {
	if words := strings.Fields(o.Shell); len(words) > 0 {
		return shell.Join(words...)
	}
	return "/bin/sh"
}
