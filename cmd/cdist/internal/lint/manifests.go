package lint

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cdist/internal/textfile"
)

// checkManifests checks the scripts below manifest/, where sites keep data too.
func (c *checker) checkManifests(dir string) {
	// A type's name where a command can stand, but not an assignment or Python's __name__.
	call := regexp.MustCompile(`(?m)(?:^|[|;&)]|\b(?:then|do|else)\b)[ \t]*(?:\w+=(?:"[^"]*"|'[^']*'|\S*)[ \t]+)*` +
		`(?:__\w*[[:alnum:]](?:[ \t]+[^=\s]|[ \t\r]*$)|cdist[ \t]+(?:each|collect)[ \t])`)
	var scripts []string
	for _, file := range c.filesBelow(dir) {
		saved, err := os.ReadFile(file)
		content := textfile.Decode(saved)
		_, isShell := dialectOf(interpreterOf(content))
		// Deeper down, a shell script without calls is more likely a file for the target.
		onTop := filepath.Dir(file) == dir && (isShell || filepath.Base(file) == "init" || filepath.Ext(file) == ".sh")
		if mayBeScript(file) && (err != nil || onTop || call.Match(content)) {
			scripts = append(scripts, file)
		} else {
			c.passedOver = append(c.passedOver, file)
		}
	}
	for _, file := range scripts {
		c.checkScript(file, role{declares: true, anyMode: filepath.Base(file) != "init"})
	}
}

// checkSourced checks a file that was passed over, if the path's literal end names it.
func (c *checker) checkSourced(path string) {
	parts := strings.Split(path, unknownText)
	end := parts[len(parts)-1]
	i := slices.IndexFunc(c.passedOver, func(file string) bool { return strings.HasSuffix(file, "/manifest"+end) })
	if i >= 0 {
		file := c.passedOver[i]
		c.passedOver = slices.Delete(c.passedOver, i, i+1)
		c.checkScript(file, role{declares: true, anyMode: true})
	}
}
