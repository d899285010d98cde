package main

import (
	"io"
	"os"

	"golang.org/x/term"

	"cdist/internal/report"
)

// terminalSafe is for output that may come from a target: a terminal gets
// control characters spelled out, while a pipe or a file gets the exact bytes.
func terminalSafe(w io.Writer) io.Writer {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return printableWriter{w}
	}
	return w
}

type printableWriter struct{ io.Writer }

func (w printableWriter) Write(content []byte) (int, error) {
	if _, err := io.WriteString(w.Writer, report.Printable(string(content))); err != nil {
		return 0, err
	}
	return len(content), nil
}
