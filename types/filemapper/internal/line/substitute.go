package line

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/ere"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

// readTemplate checks a wish with --substitute, and translates that for ere's Replace.
func readTemplate(p cconfig.Parameters, regex *ere.Pattern) (string, error) {
	switch {
	case regex == nil:
		return "", errors.New("--substitute needs a --regex that says what to replace")
	case p.Has("line") || p.Has("before") || p.Has("after") || p.Get("state") == "absent":
		return "", errors.New("--substitute only rewrites matches; leave out --line, --before, --after and --state")
	}
	rest := p.Get("substitute")
	if err := cmp.Or(format.SingleLine("substitute", rest), refusePerl(p.Get("regex"))); err != nil {
		return "", err
	}
	var template strings.Builder
	for {
		plain, escape, found := strings.Cut(rest, `\`)
		template.WriteString(strings.ReplaceAll(plain, "$", "$$"))
		switch {
		case !found:
			return template.String(), nil
		case strings.HasPrefix(escape, `\`):
			template.WriteByte('\\')
		case strings.HasPrefix(escape, "t"):
			template.WriteByte('\t')
		case escape == "" || escape[0] < '0' || escape[0] > '9':
			return "", errors.New(`--substitute has an unknown escape; write \1 to \9 for a group, \0 for the match, \t for a tab and \\ for a backslash`)
		case int(escape[0]-'0') > regex.Groups():
			return "", fmt.Errorf(`--substitute refers to \%c, but --regex has no such group; put that part in parentheses`, escape[0])
		default:
			template.WriteString("${" + escape[:1] + "}")
		}
		rest = escape[1:]
	}
}

// refusePerl refuses what Python's patterns have and awk's read otherwise. With
// no match there is no change, so nothing else would show the mistake.
func refusePerl(expression string) error {
	instead := map[string]string{
		`\d`: "write [0-9]", `\D`: "write [^0-9]", `\b`: `write \< or \>`, `\A`: "write ^", `\Z`: "write $",
		`\n`: "a pattern sees one line at a time", "(?": "use a plain group",
		"*?": "repeat a class that leaves out the next character", "+?": "repeat a class that leaves out the next character",
	}
	for i := 0; i+1 < len(expression); i++ {
		if hint, found := instead[expression[i:i+2]]; found {
			return fmt.Errorf("--regex has %s, which does not work as in Perl or Python; %s", expression[i:i+2], hint)
		}
		switch expression[i] {
		case '\\':
			i++
		case '[':
			// Within brackets, only an escape is special.
			for i+2 < len(expression) && !strings.ContainsRune(`\]`, rune(expression[i+1])) {
				i++
			}
		}
	}
	return nil
}

// substitute rewrites the matches in each line, unless the next run would rewrite them again.
func (e *editor) substitute(w request, matches []*lines.Line) (format.Edit, error) {
	var changed []*lines.Line
	var old, wanted []string
	for _, line := range matches {
		text := w.regex.Replace(line.Text(), *w.template)
		if text == line.Text() {
			continue
		}
		if w.regex.Replace(text, *w.template) != text {
			return format.Edit{}, e.Errorf(line, "--substitute would change this line again in the next run; write a --regex that its result does not match, or that takes in the whole result")
		}
		changed, old, wanted = append(changed, line), append(old, line.Text()), append(wanted, text)
	}
	if changed == nil {
		return format.Edit{}, nil
	}
	return format.Replace("", "line", old, wanted, func() {
		for i, line := range changed {
			e.breakRuns(line)
			e.Set(line, wanted[i])
		}
	}).Touching(slices.Concat(old, wanted)...), nil
}
