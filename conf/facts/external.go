package facts

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"cdist/internal/shell"
	"cdist/internal/textfile"
	"cdist/internal/value"
	"cdist/remote"
)

const notAFactFile = "%s is ignored: name it *.yaml, *.json or *.txt, or make it executable"

// externalFile is a file of a facts.d: either data, or a program.
type externalFile struct {
	data    []setting
	program *program
}

// loadExternal takes every type's files. Among conf dirs, a file hides those
// of the same name in lower ones.
func (c *Catalog) loadExternal(typeDirs, confDirs []string) error {
	var files []entry
	for rank, dir := range slices.Concat(typeDirs, confDirs) {
		entries, err := list(filepath.Join(dir, "facts.d"))
		if err != nil {
			return err
		}
		for _, e := range entries {
			if e.mode.IsDir() || leftover(e.name) {
				continue
			}
			if rank >= len(typeDirs) {
				files = slices.DeleteFunc(files, func(lower entry) bool {
					return lower.name == e.name && slices.Contains(confDirs, filepath.Dir(filepath.Dir(lower.path)))
				})
			}
			files = append(files, e)
		}
	}
	for index, e := range files {
		if err := c.loadExternalFile(e, "external"+strconv.Itoa(index)); err != nil {
			return err
		}
	}
	return nil
}

func (c *Catalog) loadExternalFile(e entry, id string) error {
	content, err := textfile.Read(e.path)
	if err != nil {
		return err
	}
	var file externalFile
	switch {
	case dataFormat(e.name) != "":
		file.data, err = parseExternal(e.path, dataFormat(e.name), content, c.warn)
	case e.mode&0o111 != 0, filepath.Ext(e.name) == ".sh", bytes.HasPrefix(content, []byte("#!")):
		file.program, err = c.loadProgram(e.path, id)
		if err == nil && (file.program.confines != nil || file.program.chunk) {
			err = fmt.Errorf("%s: only custom facts can be confined or be chunks: move it to facts/NAME/", e.path)
		}
	default:
		c.warn(fmt.Sprintf(notAFactFile, e.path))
	}
	c.external = append(c.external, file)
	return err
}

func dataFormat(name string) string {
	return map[string]string{".yaml": "yaml", ".yml": "yaml", ".json": "json", ".txt": "txt"}[strings.ToLower(filepath.Ext(name))]
}

// outputFormat lets a program print structured facts, as it may in Facter.
func outputFormat(output string) string {
	switch output = strings.TrimSpace(output); {
	case strings.HasPrefix(output, "{"):
		return "json"
	case strings.HasPrefix(output, "---"):
		return "yaml"
	}
	return "txt"
}

func parseExternal(source, format string, content []byte, warn func(string)) ([]setting, error) {
	var parsed value.Value
	var err error
	switch format {
	case "yaml":
		parsed, err = value.ParseYAML(source, content)
	case "json":
		parsed, err = value.ParseJSON(source, content)
	default:
		if content = textfile.Decode(content); binary(content) || !utf8.Valid(content) {
			line := 1 + bytes.Count(content[:bytes.IndexAny(content, "\x00\uFFFD")], []byte("\n"))
			return nil, fmt.Errorf("%s:%d: this is not UTF-8 text: save it as UTF-8", source, line)
		}
		parsed = parseAssignments(string(content), func(line int) {
			warn(fmt.Sprintf("%s:%d: the line is ignored: it is not of the form name=value", source, line))
		})
	}
	if err != nil {
		return nil, err
	}
	if kind := parsed.Kind(); kind != value.Mapping && kind != value.Null {
		return nil, fmt.Errorf("%s:%d: facts must be a map of names to values, such as {\"role\": \"web\"}", source, max(1, parsed.Position().Line))
	}
	var settings []setting
	for _, pair := range parsed.Pairs() {
		if pair.Value.Kind() != value.Null {
			settings = append(settings, setting{strings.ToLower(pair.Key), pair.Value, source})
		}
	}
	if settings == nil {
		warn(source + " gives no facts")
	}
	return settings, nil
}

// parseAssignments reads name=value lines, and reports the numbers of others.
func parseAssignments(text string, stray func(line int)) value.Value {
	var pairs []value.Pair
	for index, line := range strings.Split(textfile.UnixLines(text), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if name, content, ok := strings.Cut(line, "="); ok && name != "" {
			pairs = append(pairs, value.Pair{Key: strings.TrimSpace(name), Value: value.String(strings.TrimSpace(content))})
		} else {
			stray(index + 1)
		}
	}
	return value.Map(pairs...)
}

func (g *gathering) queueExternal(batch *remote.Batch) *remote.Reply {
	var programs []*program
	var code strings.Builder
	for _, file := range g.catalog.external {
		if p := file.program; p != nil {
			programs = append(programs, p)
			fmt.Fprintf(&code, "cdist_run %s\ncdist_report_result %s\n", p.invocation(g.Shell), p.id)
		}
	}
	if programs != nil {
		sendPrograms(batch, programs)
		batch.Setup("chmod 700 " + factDir + "/program/*")
	}
	fmt.Fprintf(&code, "cdist_external %s %d\n", shell.Quote(g.catalog.targetDir), defaultTimeout)
	return batch.Run(remote.Command{Label: "external facts", Code: g.prelude() + runFunctions + code.String()})
}

func (g *gathering) readExternal(report []byte) error {
	outcomes := parseReport(report, g.marker)
	for _, file := range g.catalog.external {
		g.found.overrides = append(g.found.overrides, file.data...)
		if p := file.program; p != nil && len(outcomes) > 0 {
			if err := g.readOutcome(p.path, outcomes[0], p.timeout); err != nil {
				return err
			}
			outcomes = outcomes[1:]
		}
	}
	for _, o := range outcomes {
		if err := g.readOutcome("the target's "+o.id, o, defaultTimeout); err != nil {
			return err
		}
	}
	return nil
}

// readOutcome fails for a broken data file, but only warns of a broken program.
func (g *gathering) readOutcome(source string, o outcome, timeout int) error {
	format := dataFormat(o.id)
	if o.status == "ignored" {
		g.Warn(fmt.Sprintf(notAFactFile, source))
		return nil
	} else if failure := o.failure(timeout); failure != "" {
		g.Warn("external fact " + source + " " + failure)
		return nil
	}
	isProgram := format == ""
	if isProgram {
		format = outputFormat(o.stdout)
	}
	settings, err := parseExternal(source, format, []byte(o.stdout), g.Warn)
	if err != nil && isProgram {
		g.Warn("ignoring the output of " + err.Error())
		return nil
	}
	g.found.overrides = append(g.found.overrides, settings...)
	return err
}
