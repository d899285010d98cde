package functions

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

func builtins() map[string]variant {
	return map[string]variant{
		"make_boolean": {builtin: makeBoolean, signature: signature{{only(anything), required, "value"}}},
		"get_subnet":   {builtin: getSubnet, signature: signature{{only(text), required, "address"}, {only(text), required, "netmask"}}},
		"fqdn_rand":    {builtin: hostRandom, signature: signature{{only(integer), required, "limit"}, {only(text), repeated, "seed"}}},
	}
}

func makeBoolean(_ string, args []string) (string, error) {
	word := strings.ToLower(strings.TrimSpace(args[0]))
	switch word {
	case "true", "t", "yes", "y", "on":
		return "true", nil
	case "false", "f", "no", "n", "off", "", "undef", "nil", "null":
		return "false", nil
	}
	if n, err := strconv.ParseFloat(word, 64); err == nil && numeric.takes(word) {
		return strconv.FormatBool(n != 0), nil
	}
	return "", fmt.Errorf("%q is neither true nor false; use true, yes, on, false, no, off or a number", args[0])
}

func getSubnet(_ string, args []string) (string, error) {
	address, err := netip.ParseAddr(strings.TrimSpace(args[0]))
	if err != nil {
		return "", fmt.Errorf("%q is no IP address", args[0])
	}
	subnet, err := address.Prefix(prefixLength(strings.TrimSpace(args[1]), address.BitLen()))
	if err != nil {
		return "", fmt.Errorf("%q is no netmask for %s; write one such as 255.255.255.0, or a prefix length up to %d", args[1], address, address.BitLen())
	}
	return subnet.Addr().String(), nil
}

// prefixLength returns -1 unless netmask is a length, or a mask of that many bits without holes.
func prefixLength(netmask string, bits int) int {
	if length, err := strconv.Atoi(strings.TrimPrefix(netmask, "/")); err == nil {
		return length
	}
	mask, err := netip.ParseAddr(netmask)
	if ones, size := net.IPMask(mask.AsSlice()).Size(); err == nil && size == bits {
		return ones
	}
	return -1
}

// hostRandom must never change its result: sites derive schedules from it.
func hostRandom(host string, args []string) (string, error) {
	limit, err := strconv.ParseInt(args[0], 10, 64)
	if err != nil || limit < 1 {
		return "", fmt.Errorf("the limit must be 1 or more, and fit 64 bits, unlike %s", args[0])
	}
	sum := sha256.Sum256([]byte(strings.ToLower(host) + "\x00" + strings.Join(args[1:], "\x00")))
	return strconv.FormatUint(binary.BigEndian.Uint64(sum[:])%uint64(limit), 10), nil
}
