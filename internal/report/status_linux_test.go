package report

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// openTerminal returns the two ends of a pseudo-terminal.
func openTerminal(t *testing.T, columns uint16) (screen *bufio.Reader, terminal *os.File) {
	t.Helper()
	t.Setenv("TERM", "xterm")
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
	check(err)
	master := os.NewFile(uintptr(fd), "ptmx")
	check(master.SetReadDeadline(time.Now().Add(time.Minute)))
	check(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	check(unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: columns}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	check(err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	check(err)
	t.Cleanup(func() { terminal.Close(); master.Close() })
	return bufio.NewReader(master), terminal
}

func readUntil(t *testing.T, screen *bufio.Reader, end string) string {
	t.Helper()
	seen := ""
	for !strings.HasSuffix(seen, end) {
		b, err := screen.ReadByte()
		if err != nil {
			t.Fatalf("%v, waiting for %q after %q", err, end, seen)
		}
		seen += string(b)
	}
	return seen
}

func TestStatusLineGivesWayToOutput(t *testing.T) {
	screen, terminal := openTerminal(t, 80)
	printer := NewText(terminal, terminal, Style{Level: Warning})
	defer printer.Close()
	printer.Begin([]string{"a", "b", "c"}, false)
	printer.HostFinished(Host{Name: "a", Failures: []*Failure{{Message: "no"}}})
	printer.HostStarted("b")
	printer.Uploading("b", 1_500_000, 9_000_000)
	readUntil(t, screen, eraseLine+"1/3 hosts done, 1 running, 1 failed; uploading 1.5 of 9.0 MB: b ")
	printer.Object("b", Object{Name: "o", Status: Changed})
	same(t, readUntil(t, screen, "\n"), eraseLine+"b: changed o\r\n")
}

func TestStatusLineSaysWhatAHostIsDoing(t *testing.T) {
	screen, terminal := openTerminal(t, 80)
	printer := NewText(terminal, terminal, Style{Level: Warning})
	defer printer.Close()
	printer.Begin([]string{"web1"}, false)
	printer.HostStarted("web1")
	printer.Doing("web1", "__package/nginx")
	if seen := readUntil(t, screen, "s __package/nginx "); !strings.Contains(seen, eraseLine+"web1 ") {
		t.Errorf("the line lacks its host: %q", seen)
	}
}

func TestStatusLineFitsAndSparesAPasswordPrompt(t *testing.T) {
	screen, terminal := openTerminal(t, 7)
	text := "0123456789"
	status := newStatusLine(terminal, func() string { return text })
	status.draw()
	settings, err := unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS)
	if err != nil {
		t.Fatal(err)
	}
	settings.Lflag &^= unix.ECHO
	if err := unix.IoctlSetTermios(int(terminal.Fd()), unix.TCSETS, settings); err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(terminal, "Password: ")
	text = "other"
	status.draw()
	status.erase()
	fmt.Fprintln(terminal)
	same(t, readUntil(t, screen, "\n"), eraseLine+"01234 Password: \r\n")
}
