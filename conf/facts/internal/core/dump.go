// Package core holds the built-in facts: one shell probe that dumps raw material
// from a target, and the rules that derive cdist's global explorers and Facter's
// core facts from that dump. Deriving never fails: what a system does not show
// is empty or left out. The dump is data only; no part of it is ever run.
package core

import (
	_ "embed"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cdist/internal/value"
)

var (
	//go:embed os.sh
	osFunctions string
	//go:embed probe.sh
	probeMain string
	//go:embed names.yaml
	namesFile []byte
)

var tables = sync.OnceValue(func() value.Value {
	parsed, _ := value.ParseYAML("names.yaml", namesFile) // The tests fail on a broken file.
	return parsed
})

// table gives one of the maps in names.yaml.
func table(name string) value.Value {
	found, _ := tables().Get(name)
	return found
}

// translate gives a key's entry in a table, or "".
func translate(name, key string) string {
	found, _ := table(name).Get(key)
	return found.Text()
}

// Probe returns the shell code whose output Parse reads.
func Probe() string { return osFunctions + probeMain }

// Dump is the probe's output, from which it derives explorers and facts.
type Dump struct{ *material }

// material holds the output's sections. A section is named by the path of a file
// or by the command that printed it.
type material struct {
	sections map[string]string
	names    []string

	kernel, nodeName, kernelRelease, machine string
}

// Parse splits the probe's output into its sections.
func Parse(output []byte) (*Dump, error) {
	d := &Dump{&material{sections: map[string]string{}}}
	for _, part := range strings.Split(string(output), "\n==> ") {
		if name, content, ok := strings.Cut(part, " <==\n"); ok {
			d.sections[name] = content
			d.names = append(d.names, name)
		}
	}
	uname := strings.Fields(d.sections["uname"])
	if !d.has("end") || !d.has("/dev/null") || len(uname) < 3 {
		return nil, errors.New("the probe for built-in facts gave an incomplete answer: the target needs uname and head on its PATH")
	}
	last := len(uname) - 1
	d.kernel, d.nodeName = uname[0], strings.Join(uname[1:last-1], " ")
	d.kernelRelease, d.machine = uname[last-1], uname[last]
	return d, nil
}

func (m *material) has(name string) bool {
	_, ok := m.sections[name]
	return ok
}

func (m *material) text(name string) string { return strings.TrimSpace(m.sections[name]) }

func (m *material) sysctl(key string) string { return m.text("sysctl -n " + key) }

func (m *material) lines(name string) []string {
	if m.text(name) == "" {
		return nil
	}
	return strings.Split(strings.TrimRight(m.sections[name], "\n"), "\n")
}

func (m *material) exists(path string) bool { return slices.Contains(m.lines("existing"), path) }

func (m *material) hasCommand(name string) bool { return slices.Contains(m.lines("commands"), name) }

// between lists what stands between prefix and suffix in the sections' names.
func (m *material) between(prefix, suffix string) []string {
	var found []string
	for _, name := range m.names {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			if middle, ok := strings.CutSuffix(rest, suffix); ok {
				found = append(found, middle)
			}
		}
	}
	return found
}

// values lists the values of a section's "key: value" lines with that key.
func (m *material) values(name, key string) []string {
	var found []string
	for line := range strings.Lines(m.sections[name]) {
		if left, right, ok := strings.Cut(line, ":"); ok && strings.TrimSpace(left) == key {
			found = append(found, strings.TrimSpace(right))
		}
	}
	return found
}

func (m *material) value(name, key string) string { return word(m.values(name, key), 0) }

// variable reads one assignment of a file like os-release.
func (m *material) variable(name, key string) string {
	text := ""
	for line := range strings.Lines(m.sections[name]) {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), key+"="); ok {
			text = rest
		}
	}
	if len(text) < 2 || text[0] != text[len(text)-1] {
		return text
	}
	switch text[0] {
	case '\'':
		return text[1 : len(text)-1]
	case '"':
		return strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\$`, `$`, "\\`", "`").Replace(text[1 : len(text)-1])
	}
	return text
}

func word(words []string, index int) string {
	if index < 0 || index >= len(words) {
		return ""
	}
	return words[index]
}

func wordAfter(words []string, key string) string {
	if index := slices.Index(words, key); index >= 0 {
		return word(words, index+1)
	}
	return ""
}

// number reads the digits that text starts with, or gives 0.
func number(text string) int64 {
	n, _ := strconv.ParseInt(leading(text, "0123456789"), 10, 64)
	return n
}

func leading(text, set string) string { return text[:len(text)-len(strings.TrimLeft(text, set))] }

func distinct(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }

func capitalized(text string) string {
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
