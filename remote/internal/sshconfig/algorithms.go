package sshconfig

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"
)

// Algorithms are those that the configuration allows, the best first. The lists may
// name some that this client lacks.
type Algorithms struct {
	KeyExchanges, Ciphers, MACs     []string
	HostKeys, UserKeys, Authorities []string
	// HostKeysOrdered is set if the user's order holds, whatever keys are on record.
	HostKeysOrdered bool
	LeastRSABits    int
}

func (c *Config) algorithms(found settings) Algorithms {
	signatures := []string{
		ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521,
		ssh.KeyAlgoSKED25519, ssh.KeyAlgoSKECDSA256, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256,
	}
	keys := append([]string{
		ssh.CertAlgoED25519v01, ssh.CertAlgoECDSA256v01, ssh.CertAlgoECDSA384v01, ssh.CertAlgoECDSA521v01,
		ssh.CertAlgoSKED25519v01, ssh.CertAlgoSKECDSA256v01, ssh.CertAlgoRSASHA512v01, ssh.CertAlgoRSASHA256v01,
	}, signatures...)
	list := func(keyword string, usual, weak []string) []string {
		allowed := editList(found.first(keyword), usual, weak)
		if c.setsOrder(keyword, found) {
			return allowed
		}
		// Where the user has no preference, ours holds: ssh's first cipher is slow in Go.
		preferred := slices.DeleteFunc(slices.Clone(usual), func(name string) bool { return !slices.Contains(allowed, name) })
		return appendNew(preferred, allowed)
	}
	usual, weak := ssh.SupportedAlgorithms(), ssh.InsecureAlgorithms()
	bits, _ := strconv.Atoi(found.first("requiredrsasize"))
	return Algorithms{
		KeyExchanges:    list("kexalgorithms", usual.KeyExchanges, weak.KeyExchanges),
		Ciphers:         list("ciphers", usual.Ciphers, weak.Ciphers),
		MACs:            list("macs", usual.MACs, weak.MACs),
		HostKeys:        list("hostkeyalgorithms", keys, weak.HostKeys),
		UserKeys:        list(userKeysKeyword(found), keys, weak.HostKeys),
		Authorities:     list("casignaturealgorithms", signatures, weak.HostKeys),
		HostKeysOrdered: c.setsOrder("hostkeyalgorithms", found),
		LeastRSABits:    cmp.Or(bits, 1024),
	}
}

// userKeysKeyword allows for the name that the keyword had before OpenSSH 8.5.
func userKeysKeyword(found settings) string {
	if found.first("pubkeyacceptedalgorithms") == "" {
		return "pubkeyacceptedkeytypes"
	}
	return "pubkeyacceptedalgorithms"
}

// setsOrder reports whether the host's list was written out or begun with "^".
// ssh -G shows only the outcome, so that is compared with the lines of the files.
func (c *Config) setsOrder(keyword string, found settings) bool {
	outcome := found.first(keyword)
	return slices.ContainsFunc(c.written[keyword], func(value string) bool {
		head, prepends := strings.CutPrefix(value, "^")
		return value == outcome && !strings.ContainsAny(value[:1], "+-") || prepends && strings.HasPrefix(outcome+",", head+",")
	})
}

// editList applies a value that replaces the usual list, or with "+", "-" or "^"
// appends to it, removes from it or goes before it.
func editList(value string, usual, weak []string) []string {
	var named []string
	for pattern := range strings.SplitSeq(strings.TrimLeft(value, "+-^"), ",") {
		matches := slices.DeleteFunc(slices.Concat(usual, weak), func(name string) bool { return !Matches(pattern, name) })
		if len(matches) == 0 {
			matches = []string{pattern} // An empty list would mean the library's default.
		}
		named = appendNew(named, matches)
	}
	switch {
	case value == "":
		return usual
	case value[0] == '+':
		return appendNew(usual, named)
	case value[0] == '^':
		return appendNew(named, usual)
	case value[0] == '-':
		rest := slices.DeleteFunc(slices.Clone(usual), func(name string) bool { return Matches(value[1:], name) })
		if len(rest) == 0 {
			return []string{value}
		}
		return rest
	}
	return named
}

func appendNew(list, more []string) []string {
	list = slices.Clip(list)
	for _, name := range more {
		if !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}

// Matches applies one of ssh's lists of patterns: commas between them, "*" and "?"
// as wildcards, and "!" before one that must not match.
func Matches(patterns, name string) (matches bool) {
	for pattern := range strings.SplitSeq(patterns, ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		found := pattern == name
		if strings.ContainsAny(pattern, "*?") {
			found, _ = path.Match(strings.NewReplacer(`\`, `\\`, "[", `\[`).Replace(pattern), name)
		}
		if found && negated {
			return false
		}
		matches = matches || found
	}
	return matches
}
