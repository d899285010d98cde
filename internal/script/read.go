package script

import (
	"bytes"

	"cdist/internal/report"
	"cdist/internal/shell"
	"cdist/internal/textfile"
)

// Read gives a user's script as it is put on the target. It names the cause of
// what the target's shell would report as nonsense.
func Read(path string) ([]byte, error) {
	code, err := textfile.Read(path)
	if firstLine, _, _ := bytes.Cut(code, []byte("\n")); bytes.HasSuffix(firstLine, []byte("\r")) {
		return code, &report.Failure{
			Position: path + ":1", Message: "the script has CRLF (Windows) line endings, which a shell cannot run",
			Hint: "save it with LF line endings",
		}
	}
	if err == nil && shell.IsScript(code) {
		err = shell.CheckTyping(path, code)
	}
	return code, err
}
