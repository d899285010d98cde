// Package sshconfig works out from the user's ssh_config how to reach a host. It
// asks "ssh -G" only if the files could change the answer.
package sshconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kevinburke/ssh_config"

	"cdist/internal/textfile"
)

const systemConfig = "/etc/ssh/ssh_config"

// steeringKeywords change where or how cdist connects. If no file has one of
// them, the defaults hold for every host and starting "ssh -G" is saved.
const steeringKeywords = "addressfamily canonicalizehostname certificatefile connecttimeout globalknownhostsfile " +
	"hostkeyalias hostname identitiesonly identityagent identityfile port proxycommand proxyjump revokedhostkeys " +
	"serveralivecountmax serveraliveinterval stricthostkeychecking user userknownhostsfile " +
	"casignaturealgorithms ciphers hostkeyalgorithms kexalgorithms macs pubkeyacceptedalgorithms pubkeyacceptedkeytypes requiredrsasize"

// settings maps lower-case keywords of ssh_config to their values for one host.
type settings map[string][]string

func (s settings) first(keyword string) string {
	if values := s[keyword]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// Config is the user's SSH configuration. OpenSSH looks for it in the
// account's home; cdist follows $HOME, so that it can be run in a sandbox.
type Config struct {
	home, accountHome, LocalUser string
	ssh                          string // the program, if installed
	steers                       bool
	written                      settings // the first word of every line, whatever host it is for
	text                         strings.Builder
	run                          Runner
}

// Runner runs "ssh -G" and gives its output, or its complaint as the error.
type Runner func(ctx context.Context, program string, args ...string) ([]byte, error)

// Read looks through the files once, and starts no program.
func Read(run Runner) *Config {
	c := &Config{run: run, written: settings{}}
	if account, err := user.Current(); err == nil {
		c.accountHome, c.LocalUser = filepath.Clean(account.HomeDir), account.Username
	}
	c.home = filepath.Clean(cmp.Or(os.Getenv("HOME"), c.accountHome))
	c.ssh, _ = exec.LookPath("ssh")
	for _, file := range c.files() {
		c.survey(file, filepath.Dir(file), 0)
	}
	return c
}

func (c *Config) userFile() string { return filepath.Join(c.home, ".ssh", "config") }

// files returns those that ssh reads.
func (c *Config) files() []string {
	if only := c.fileOption(); only != "" {
		return []string{only}
	}
	return []string{c.userFile(), systemConfig}
}

// survey notes which keywords occur, whatever Host or Match they are under.
// Whatever it cannot follow counts as steering, which leaves it to ssh.
func (c *Config) survey(file, includeDir string, depth int) {
	content, err := textfile.Read(file)
	if err != nil || depth > 4 {
		c.steers = c.steers || !errors.Is(err, fs.ErrNotExist)
		return
	}
	c.text.Write(content)
	steering := strings.Fields(steeringKeywords)
	for line := range strings.Lines(string(content)) {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n=\"'", r) })
		if len(words) < 2 || words[0][0] == '#' {
			continue
		}
		keyword := strings.ToLower(words[0])
		garbled := strings.Trim(keyword, "abcdefghijklmnopqrstuvwxyz0123456789") != "" // It could hide a keyword.
		c.steers = c.steers || garbled || slices.Contains(steering, keyword)
		c.written[keyword] = append(c.written[keyword], words[1])
		if keyword == "include" {
			c.steers = c.steers || strings.ContainsAny(line, "\"'\\%$~=")
			for _, pattern := range words[1:] {
				if pattern = c.expandHome(pattern); !filepath.IsAbs(pattern) {
					pattern = filepath.Join(includeDir, pattern)
				}
				matches, _ := filepath.Glob(pattern)
				for _, match := range matches {
					c.survey(match, includeDir, depth+1)
				}
			}
		}
	}
}

func (c *Config) expandHome(path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		return filepath.Join(c.home, rest)
	}
	return path
}

// lookup returns the settings for a target, whose user is fallbackUser unless
// the target or the configuration names one.
func (c *Config) lookup(ctx context.Context, target Target, fallbackUser string) (settings, error) {
	found := settings{}
	var err error
	switch {
	case !c.steers:
	case c.ssh == "":
		found, err = c.askLibrary(target.Host)
	case target.User != "" || len(c.written["user"]) == 0:
		target.User = cmp.Or(target.User, fallbackUser)
		found, err = c.askSSH(ctx, target, c.fileOption())
	default:
		found, err = c.askSSH(ctx, target, c.fileOption())
		if err == nil && found.first("user") == c.LocalUser && c.LocalUser != fallbackUser && !c.namesLocalUser(ctx, target) {
			target.User = fallbackUser
			found, err = c.askSSH(ctx, target, c.fileOption())
		}
	}
	if err != nil {
		return nil, fmt.Errorf("reading the SSH configuration: %w", err)
	}
	found["user"] = []string{cmp.Or(target.User, found.first("user"), fallbackUser)}
	return found, nil
}

// fileOption is the argument of ssh -F, if one is needed.
func (c *Config) fileOption() string {
	if c.home == c.accountHome {
		return ""
	}
	for _, file := range []string{c.userFile(), systemConfig} {
		if _, err := os.Stat(file); err == nil {
			return file
		}
	}
	return os.DevNull
}

// namesLocalUser tells a configured User from ssh's default of the same name,
// by asking again with another default at the end of the configuration.
func (c *Config) namesLocalUser(ctx context.Context, target Target) bool {
	if !slices.Contains(c.written["user"], c.LocalUser) {
		return false
	}
	probe, err := os.CreateTemp("", "cdist-ssh-config-")
	if err != nil {
		return true
	}
	defer os.Remove(probe.Name())
	fmt.Fprintf(probe, "Include %q %s\nUser cdist-none\n", c.userFile(), systemConfig)
	probe.Close()
	found, err := c.askSSH(ctx, target, probe.Name())
	return err != nil || found.first("user") == c.LocalUser
}

func (c *Config) askSSH(ctx context.Context, target Target, file string) (settings, error) {
	args := []string{"-G", "-T"}
	if file != "" {
		args = append(args, "-F", file)
	}
	if target.User != "" {
		args = append(args, "-l", target.User)
	}
	if target.Port != 0 {
		args = append(args, "-p", strconv.Itoa(target.Port))
	}
	output, err := c.run(ctx, c.ssh, append(args, "--", target.Host)...)
	if err != nil {
		return nil, err
	}
	found := settings{}
	for line := range strings.Lines(string(output)) {
		keyword, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		found[keyword] = append(found[keyword], c.rehome(value))
	}
	return found, nil
}

// rehome redirects the paths in which ssh has replaced "~" by the account's home.
func (c *Config) rehome(value string) string {
	old := filepath.Join(c.accountHome, ".ssh") + "/"
	if c.home == c.accountHome || strings.Contains(c.text.String(), old) {
		return value
	}
	return strings.ReplaceAll(value, old, filepath.Join(c.home, ".ssh")+"/")
}

// askLibrary serves machines without ssh. It knows only part of Match.
func (c *Config) askLibrary(host string) (settings, error) {
	found := settings{}
	for _, file := range c.files() {
		content, err := textfile.Read(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		parsed, err := ssh_config.DecodeBytes(content)
		if err != nil {
			return nil, fmt.Errorf("%s: %w; with OpenSSH's client installed, cdist understands all of its syntax", file, err)
		}
		for _, keyword := range append(strings.Fields(steeringKeywords), "hashknownhosts") {
			values, err := parsed.GetAll(host, keyword)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			found[keyword] = append(found[keyword], values...)
		}
	}
	return found, nil
}
