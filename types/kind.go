package types

import (
	"fmt"
	"math"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var symbolicMode = sync.OnceValue(func() *regexp.Regexp {
	const clause = `[ugoa]*([-+=]([ugo]|[rwxXst]*))+`
	return regexp.MustCompile(`^` + clause + `(,` + clause + `)*$`)
})

func kindNames() []string {
	return []string{"string", "flag", "boolean", "integer", "mode", "path", "ip", "seconds"}
}

// normalize gives the one spelling of a value that is stored and compared.
func (k Kind) normalize(value string) (normal string, ok bool) {
	switch k {
	case KindBoolean:
		yes, ok := parseBoolean(value)
		return strconv.FormatBool(yes), ok
	case KindInteger:
		number, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
		return strconv.FormatInt(number, 10), err == nil
	case KindMode:
		value = strings.TrimSpace(value)
		if bits, err := strconv.ParseUint(value, 8, 12); err == nil {
			return fmt.Sprintf("%04o", bits), true
		}
		return value, symbolicMode().MatchString(value)
	case KindPath:
		return cleanPath(value), value != ""
	case KindIP:
		address, err := netip.ParseAddr(strings.TrimSpace(value))
		return address.String(), err == nil
	case KindSeconds:
		duration, err := parseDelay(strings.TrimSpace(value))
		if err != nil {
			return "", false
		}
		return strconv.Itoa(int(math.Ceil(duration.Seconds()))), true
	}
	return value, true
}

func (k Kind) describe() string {
	switch k {
	case KindBoolean:
		return "a boolean: true, false, yes, no, on, off, 1 or 0"
	case KindInteger:
		return "an integer, such as 42"
	case KindMode:
		return "a file mode, such as 0644 or u=rw,go=r"
	case KindPath:
		return "a path that is not empty"
	case KindIP:
		return "an IP address, such as 192.0.2.1 or 2001:db8::1"
	case KindSeconds:
		return "a time, such as 90, 90s or 5m"
	}
	return "a " + string(k)
}

func parseBoolean(value string) (yes, ok bool) {
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0":
		return false, true
	}
	return false, false
}

// cleanPath drops what cannot change the file that a path names. Unlike
// path.Clean it keeps "..", whose meaning depends on the target's symlinks, and
// a leading "./", which may keep a name from being read as an option.
func cleanPath(path string) string {
	parts := strings.Split(path, "/")
	kept := parts[:1]
	for _, part := range parts[1:] {
		if part != "" && part != "." {
			kept = append(kept, part)
		}
	}
	if clean := strings.Join(kept, "/"); clean != "" {
		return clean
	}
	return "/"
}
