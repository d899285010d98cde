package facts

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// header is what the comments at the top of a program say.
type header struct {
	confines []confine
	weight   int
	timeout  int // seconds; 0 for none
	chunk    bool
}

// confine admits hosts where a fact has one of some values.
type confine struct {
	fact   string
	values []string
}

func (c confine) String() string { return c.fact + "=" + strings.Join(c.values, ",") }

// objection says why the host is not admitted, or is empty. A list is admitted
// if any of its items is.
func (c confine) objection(facts *Facts) string {
	actual, ok := facts.Get(c.fact)
	if !ok {
		actual, ok = facts.Get(strings.ToLower(c.fact))
	}
	if !ok {
		return fmt.Sprintf("confined to %s, but there is no such fact", c)
	}
	texts, _ := actual.Texts()
	for _, text := range texts {
		if slices.ContainsFunc(c.values, func(wanted string) bool { return strings.EqualFold(wanted, text) }) {
			return ""
		}
	}
	return fmt.Sprintf("confined to %s, but it is %s", c, actual.JSON())
}

func parseHeader(path string, content []byte, warn func(string)) (header, error) {
	const unset = math.MinInt
	h := header{weight: unset, timeout: defaultTimeout}
	inCode := binary(content)
	for index, line := range strings.Split(string(content), "\n") {
		line = strings.TrimSpace(line)
		comment, isComment := strings.CutPrefix(line, "#")
		inCode = inCode || !isComment && line != ""
		key, text, hasKey := strings.Cut(strings.TrimLeft(comment, "#"), ":")
		key, text = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(text)
		switch {
		case !isComment || !hasKey || !slices.Contains([]string{"confine", "weight", "timeout", "chunk"}, key):
		case inCode:
			if new(header).set(key, text) == nil {
				warn(fmt.Sprintf("%s:%d: %q has no effect here: move it above the first line of code", path, index+1, line))
			}
		default:
			if err := h.set(key, text); err != nil {
				return h, fmt.Errorf("%s:%d: %q: %w", path, index+1, line, err)
			}
		}
	}
	if h.weight == unset {
		h.weight = len(h.confines)
	}
	return h, nil
}

func (h *header) set(key, text string) error {
	switch key {
	case "confine":
		fact, list, _ := strings.Cut(text, "=")
		c := confine{fact: strings.TrimSpace(fact)}
		for item := range strings.SplitSeq(list, ",") {
			if item = strings.Trim(strings.TrimSpace(item), `"'`); item != "" {
				c.values = append(c.values, item)
			}
		}
		if c.fact == "" || strings.ContainsAny(c.fact, " \t!<>~") || c.values == nil || strings.Contains(list, "=") {
			return errors.New("write one FACT=VALUE,VALUE a line, such as os.family=Debian,Suse")
		}
		h.confines = append(h.confines, c)
	case "weight":
		weight, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			return errors.New("the weight must be a whole number")
		}
		h.weight = int(weight)
	case "timeout":
		seconds, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, "s")), 64)
		if inRange := seconds >= 0 && seconds <= math.MaxInt32; err != nil || !inRange {
			return errors.New("the timeout must be a number of seconds, or 0 for none")
		}
		// POSIX sleep takes no fractions.
		h.timeout = int(math.Ceil(seconds))
	case "chunk":
		var known bool
		h.chunk, known = map[string]bool{"yes": true, "true": true, "no": false, "false": false}[strings.ToLower(text)]
		if !known {
			return errors.New("write yes or no")
		}
	}
	return nil
}
