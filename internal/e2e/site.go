// Package e2e is the harness of the end-to-end tests below it: a test writes a
// Site, runs the real binary against the site's host, and checks the Run.
package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"cdist/internal/testhost"
)

// Site is a conf dir with the host that it configures. A test may change any field.
type Site struct {
	T              testing.TB
	Base, Dir, Out string   // Base is where runs start; it holds the conf dir Dir, the tree Out, home and tmp
	Program, Name  string   // cdist, and the host as its command line names it
	Flags, Env     []string // of Config, and of every program on the controller
	Host           *testhost.Host
	Server         *testhost.Server
	// OnController and OnHost prepare a program to run there.
	OnController, OnHost func(program string, args ...string) *exec.Cmd
	ControllerRoot       string // the controller's "/" as the test sees it
}

// Local returns a site for @local, whose manifests must stay in temporary directories.
func Local(t testing.TB) *Site {
	// Not TempDir, whose name may need quoting and is too long for ssh's sockets.
	base, err := os.MkdirTemp("", "e2e")
	Must(t, err)
	t.Cleanup(func() { os.RemoveAll(base) })
	for _, dir := range []string{"/site", "/home", "/tmp"} {
		Must(t, os.Mkdir(base+dir, 0o755))
	}
	return &Site{
		T: t, Base: base, Dir: base + "/site", Out: base + "/out", Program: testhost.Binary(t), Name: "@local",
		Flags:        []string{"-o", base + "/out", "-r", base + "/work"},
		Env:          []string{"PATH=" + os.Getenv("PATH"), "HOME=" + base + "/home", "TMPDIR=" + base + "/tmp", "GORACE=atexit_sleep_ms=0 " + os.Getenv("GORACE")},
		OnController: exec.Command, OnHost: exec.Command,
	}
}

// OnServer is like Local, but goes through an SSH server that can inject faults.
func OnServer(t testing.TB, options testhost.ServerOptions) *Site {
	s := Local(t)
	s.Server = testhost.StartServer(t, s.Base+"/home", options)
	s.Name = s.Server.Name
	return s
}

// InLab returns a site for a throw-away host, which it reaches over SSH.
func InLab(t testing.TB, host *testhost.Host) *Site {
	s := Local(t)
	s.Host, s.Name, s.Flags, s.OnController, s.OnHost = host, host.Name, []string{"-o", s.Out}, host.Lab.Command, host.Command
	Must(t, os.Symlink(host.Lab.Home+"/.ssh", s.Base+"/home/.ssh"))
	return s
}

// Inside puts cdist and a site on a throw-away host, which configures itself.
func Inside(t testing.TB, host *testhost.Host) *Site {
	host.Install(testhost.Binary(t), "/opt/ours/cdist", 0o755)
	return &Site{
		T: t, Base: "/", Dir: "/site", Out: "/out", Program: "/opt/ours/cdist", Name: "@local", Flags: []string{"-o", "/out"}, Env: host.Command("").Env,
		Host: host, OnController: host.Command, OnHost: host.Command, ControllerRoot: host.Root,
	}
}

// Write makes a file of the site from lines.
func (s *Site) Write(name string, lines ...string) {
	WriteFile(s.T, filepath.Join(s.ControllerRoot, s.Dir, name), strings.Join(lines, "\n")+"\n")
}

// Manifest writes the initial manifest.
func (s *Site) Manifest(lines ...string) { s.Write("manifest/init", lines...) }

// Command prepares a program on the controller, for Start.
func (s *Site) Command(program string, args ...string) *exec.Cmd {
	cmd := s.OnController(program, args...)
	cmd.Dir, cmd.Env = s.Base, s.Env
	return cmd
}

// Cdist starts any command of cdist.
func (s *Site) Cdist(args ...string) *Run { return Start(s.T, s.Command(s.Program, args...)) }

// Config starts to configure the host.
func (s *Site) Config(flags ...string) *Run {
	return s.Cdist(slices.Concat([]string{"config", "-c", s.Dir}, s.Flags, flags, []string{s.Name})...)
}

// Apply starts a run of a manifest, and Check a dry run that exits with 3 on drift.
func (s *Site) Apply(manifest ...string) *Run { s.Manifest(manifest...); return s.Config() }
func (s *Site) Check(manifest ...string) *Run { s.Manifest(manifest...); return s.Config("--check") }

// Converge applies a manifest, wants nothing left to do, and returns the run's messages.
func (s *Site) Converge(manifest ...string) string {
	s.T.Helper()
	s.Apply(manifest...).Exits(0)
	messages := s.Messages()
	s.Config("--check").Exits(0)
	return messages
}

// Messages returns those of the last run that had Out as its tree.
func (s *Site) Messages() string {
	return ReadFile(s.T, filepath.Join(s.ControllerRoot, s.Out, "run", s.Name, "messages"))
}

// Sh runs a script on the host, wants success, and returns its stdout.
func (s *Site) Sh(script string) string {
	s.T.Helper()
	return Start(s.T, s.OnHost("/bin/sh", "-ec", script)).Exits(0).Stdout.String()
}

// Prints checks what a script prints on the host; PrintsWords takes any spacing for one space.
func (s *Site) Prints(script, want string) { s.T.Helper(); Equal(s.T, s.Sh(script), want) }
func (s *Site) PrintsWords(script, want string) {
	s.T.Helper()
	Equal(s.T, strings.Join(strings.Fields(s.Sh(script)), " "), want)
}

func Equal(t testing.TB, got, want string) {
	if t.Helper(); got != want {
		t.Errorf("\n got %q\nwant %q", got, want)
	}
}

// WriteFile makes a file, and its directory if needed.
func WriteFile(t testing.TB, path, content string) {
	// A child that another test forks meanwhile would keep the file open, and so from being run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	Must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
}

func ReadFile(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	Must(t, err)
	return string(content)
}

// Must ends the test on an error.
var Must = testhost.Must
