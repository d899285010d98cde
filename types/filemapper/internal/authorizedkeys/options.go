package authorizedkeys

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"cdist/internal/suggest"
	"cdist/types/filemapper/internal/format"
)

func flagNames() []string {
	names := []string{"restrict", "cert-authority"}
	for _, name := range []string{"agent-forwarding", "port-forwarding", "pty", "touch-required", "user-rc", "verify-required", "x11-forwarding"} {
		names = append(names, name, "no-"+name)
	}
	return names
}

func optionNames() []string {
	return append(flagNames(), "command", "environment", "expiry-time", "from", "permitlisten", "permitopen", "principals", "tunnel")
}

// option is a flag, or a name with a value as it stands between the quotes.
type option struct {
	name, value string
	hasValue    bool
}

func (o option) String() string {
	if o.hasValue {
		return o.name + `="` + o.value + `"`
	}
	return o.name
}

// joinOptions makes one list of several, with each value in quotes. It refuses
// what sshd would, since sshd then ignores the key and tells only its log.
func joinOptions(lists []string) (string, error) {
	var written []string
	seen := map[string]bool{}
	for _, rest := range lists {
		if !format.Callable(rest) {
			return "", fmt.Errorf("the option %q must be one line", rest)
		}
		for rest = strings.Trim(rest, ", \t"); rest != ""; rest = strings.TrimLeft(rest, ", \t") {
			o, after, err := cutOption(rest)
			if err != nil {
				return "", fmt.Errorf("sshd would ignore a key with the option %q: %w", rest, err)
			}
			name := strings.ToLower(o.name)
			if seen[name] && slices.Contains([]string{"command", "from", "principals"}, name) {
				return "", fmt.Errorf("sshd would ignore a key that has the option %s twice; give it once", name)
			}
			seen[name], written, rest = true, append(written, o.String()), after
		}
	}
	if seen["principals"] && !seen["cert-authority"] {
		return "", errors.New("sshd would ignore a key that has the option principals without cert-authority; give both or neither")
	}
	return strings.Join(written, ","), nil
}

func joinUnchecked(lists []string) (string, error) {
	lists = format.Filter(lists, func(list string) bool { return list != "" })
	for _, list := range lists {
		if !format.Callable(list) || keyOptionsEnd(list+" ") != len(list) || list[0] == '#' || isKeyType(list) {
			return "", fmt.Errorf(`--option %q would break out of the options; write a value with blanks as name="a b"`, list)
		}
	}
	return strings.Join(lists, ","), nil
}

func cutOption(text string) (o option, rest string, err error) {
	o.name, rest = cutName(text)
	if rest, o.hasValue = strings.CutPrefix(rest, "="); o.hasValue {
		if o.value, rest, err = cutValue(rest); err != nil {
			return o, "", err
		}
	}
	return o, rest, o.check()
}

func cutName(text string) (name, rest string) {
	end := strings.IndexAny(text+",", ",=")
	return text[:end], text[end:]
}

// cutValue gives a value without quotes the rest of the list. If a restriction
// could be lost in it that way, it is refused.
func cutValue(text string) (value, rest string, err error) {
	if strings.HasPrefix(text, `"`) {
		// A backslash escapes a quote and nothing else, not even a backslash.
		end := strings.Index(strings.ReplaceAll(text[1:], `\"`, "xx"), `"`) + 1
		if rest = text[end+1:]; end == 0 || rest != "" && rest[0] != ',' {
			return "", "", errors.New(`its quotes do not enclose the value; write a quote inside it as \"`)
		}
		return text[1:end], rest, nil
	}
	isOption := func(part string) bool {
		name, _ := cutName(strings.ToLower(strings.TrimSpace(part)))
		return slices.Contains(optionNames(), name)
	}
	if text == "" || strings.ContainsAny(text, `"'\`) || slices.ContainsFunc(strings.Split(text, ",")[1:], isOption) {
		return "", "", errors.New(`its value needs double quotes, as in name="value"`)
	}
	return text, "", nil
}

func (o option) check() error {
	name := strings.ToLower(o.name)
	switch isFlag := slices.Contains(flagNames(), name); {
	case !slices.Contains(optionNames(), name):
		if meant, ok := suggest.Closest(name, optionNames()); ok {
			return fmt.Errorf("it knows no %s; did you mean %s?", o.name, meant)
		}
		return fmt.Errorf("it knows no %s; sshd(8) lists the options, and --unchecked-options allows others", o.name)
	case isFlag && o.hasValue:
		return fmt.Errorf("%s takes no value", o.name)
	case !isFlag && !o.hasValue:
		return fmt.Errorf(`%s needs a value, as in %[1]s="value"`, o.name)
	}
	if form, ok := checkValue(name, o.value); !ok {
		return fmt.Errorf("%s takes %s", o.name, form)
	}
	return nil
}

func checkValue(name, value string) (form string, ok bool) {
	switch name {
	case "environment":
		return "NAME=value", regexp.MustCompile(`^\w+=`).MatchString(value)
	case "expiry-time":
		return "a time as YYYYMMDD[HHMM[SS]][Z]", isTime(value)
	case "from":
		return "host patterns and networks with commas between, and a network has no host bits, as in 192.0.2.0/24",
			!slices.ContainsFunc(strings.Split(value, ","), isBadOrigin)
	case "permitlisten":
		return "[HOST:]PORT", isEndpoint(value) || isEndpoint("*:"+value)
	case "permitopen":
		return "HOST:PORT, with an IPv6 address in brackets", isEndpoint(value)
	case "tunnel":
		_, err := strconv.ParseUint(value, 10, 31)
		return "a device's number, or any", err == nil || strings.EqualFold(value, "any")
	}
	return "", true
}

func isTime(text string) bool {
	text = strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(text), "Z"), "UTC")
	return slices.ContainsFunc([]string{"20060102", "200601021504", "20060102150405"}, func(layout string) bool {
		when, err := time.Parse(layout, text)
		return err == nil && len(text) == len(layout) && when.Unix() > 0
	})
}

func isBadOrigin(pattern string) bool {
	pattern = strings.TrimPrefix(pattern, "!")
	address, _, hasLength := strings.Cut(pattern, "/")
	if _, err := netip.ParseAddr(address); err != nil || !hasLength {
		return pattern == ""
	}
	network, err := netip.ParsePrefix(pattern)
	return err != nil || network != network.Masked()
}

// isEndpoint takes any word for a port, since only the target knows its services.
func isEndpoint(text string) bool {
	match := regexp.MustCompile(`^(?:\[[^]]*\]|[^:/[]*)[:/](?:\*|[A-Za-z][\w-]*|(\d+))$`).FindStringSubmatch(text)
	if match == nil || match[1] == "" {
		return match != nil
	}
	port, err := strconv.ParseUint(match[1], 10, 16)
	return err == nil && port > 0
}
