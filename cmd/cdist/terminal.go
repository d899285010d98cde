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
	if isTerminal(w) {
		return printableWriter{w}
	}
	return w
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

type printableWriter struct{ io.Writer }

func (w printableWriter) Write(content []byte) (int, error) {
	if _, err := io.WriteString(w.Writer, report.Printable(string(content))); err != nil {
		return 0, err
	}
	return len(content), nil
}
