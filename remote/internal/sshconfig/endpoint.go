package sshconfig

import (
	"cmp"
	"context"
	"crypto/sha1"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// DefaultConnectTimeout holds where neither the run nor the configuration sets a limit.
const DefaultConnectTimeout = 30 * time.Second

// Target is a checked host name. User and Port are zero unless the user gave them.
type Target struct {
	User, Host string
	Port       int
}

// Endpoint is everything needed to connect to one SSH server.
type Endpoint struct {
	config           *Config
	target           Target // as named
	User, host, port string
	Network          string
	ProxyCommand     string
	ProxyJump        string // empty beside a ProxyCommand

	Identities, Certificates []string
	OwnIdentities            bool // configured, as opposed to the default names
	IdentitiesOnly           bool
	AgentSocket              string
	SendsPassword            bool

	Algorithms

	KeyName, BareKeyName       string // under which the host key is recorded, with and without a port other than 22
	UserHostKeys, MoreHostKeys []string
	RevokedHostKeys            string
	AcceptNew                  bool

	ConnectTimeout, SilenceLimit time.Duration
}

func (e *Endpoint) Address() string { return net.JoinHostPort(e.host, e.port) }

// KeyNames returns the names to look for in known_hosts.
func (e *Endpoint) KeyNames() []string { return slices.Compact([]string{e.KeyName, e.BareKeyName}) }

// Overrides are the options of a run that take precedence over the configuration.
type Overrides struct {
	AcceptNew bool
	AskPass   bool
	Family    int
	Timeout   time.Duration
}

// Resolve gives a target's endpoint. Its user is fallbackUser unless the target or
// the configuration names one.
func (c *Config) Resolve(ctx context.Context, target Target, options Overrides, fallbackUser string) (*Endpoint, error) {
	found, err := c.lookup(ctx, target, fallbackUser)
	if err != nil {
		return nil, err
	}
	is := func(keyword string, values ...string) bool {
		return slices.Contains(values, strings.ToLower(found.first(keyword)))
	}
	e := &Endpoint{
		config:         c,
		target:         target,
		User:           found.first("user"),
		host:           target.Host,
		port:           cmp.Or(found.first("port"), "22"),
		Network:        "tcp",
		Algorithms:     c.algorithms(found),
		IdentitiesOnly: is("identitiesonly", "yes", "true"),
		AcceptNew:      options.AcceptNew || is("stricthostkeychecking", "accept-new"),
		SendsPassword:  options.AskPass,
	}
	// "no" says that host keys are not looked at, which will not do for a host that gets a password.
	if is("stricthostkeychecking", "no", "false", "off") && !e.SendsPassword {
		e.AcceptNew = true
	}
	if name := found.first("hostname"); name != "" {
		e.host = strings.ReplaceAll(name, "%h", target.Host)
	}
	if target.Port != 0 {
		e.port = strconv.Itoa(target.Port)
	}
	switch {
	case options.Family == 4, options.Family == 0 && is("addressfamily", "inet"):
		e.Network = "tcp4"
	case options.Family == 6, options.Family == 0 && is("addressfamily", "inet6"):
		e.Network = "tcp6"
	}
	alias := found.first("hostkeyalias")
	e.BareKeyName = strings.ToLower(cmp.Or(alias, e.host))
	if e.KeyName = e.BareKeyName; alias == "" && e.port != "22" {
		e.KeyName = "[" + e.KeyName + "]:" + e.port
	}
	e.setTimes(found, options.Timeout)
	tokens := c.tokens(e, found)
	e.setFiles(found, func(path string) string { return c.expandHome(tokens.Replace(expandBraced(path))) })
	if command := found.first("proxycommand"); command != "" && command != "none" {
		e.ProxyCommand = tokens.Replace(command)
	} else {
		e.ProxyJump = tokens.Replace(found.first("proxyjump"))
	}
	return e, nil
}

func (e *Endpoint) setTimes(found settings, timeout time.Duration) {
	number := func(keyword string) time.Duration {
		n, _ := strconv.ParseUint(found.first(keyword), 10, 16)
		return time.Duration(n)
	}
	e.ConnectTimeout = cmp.Or(timeout, number("connecttimeout")*time.Second, DefaultConnectTimeout)
	e.SilenceLimit = number("serveraliveinterval") * cmp.Or(number("serveralivecountmax"), 3) * time.Second
	if e.SilenceLimit == 0 {
		e.SilenceLimit = min(time.Minute, max(cmp.Or(timeout, time.Minute), 5*time.Second))
	}
}

func (e *Endpoint) setFiles(found settings, expand func(string) string) {
	paths := func(values []string) (expanded []string) {
		for _, value := range values {
			if value != "none" {
				expanded = append(expanded, expand(value))
			}
		}
		return expanded
	}
	identities := found["identityfile"]
	// ssh -G lists its default names when nothing is configured.
	e.OwnIdentities = len(identities) > 0 && !slices.Contains(identities, "~/.ssh/id_ecdsa")
	if len(identities) == 0 {
		identities = []string{"~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ecdsa_sk", "~/.ssh/id_ed25519", "~/.ssh/id_ed25519_sk"}
	}
	e.Identities, e.Certificates = paths(identities), paths(found["certificatefile"])
	e.UserHostKeys = paths(splitPaths(cmp.Or(found.first("userknownhostsfile"), "~/.ssh/known_hosts ~/.ssh/known_hosts2")))
	e.MoreHostKeys = paths(splitPaths(cmp.Or(found.first("globalknownhostsfile"), "/etc/ssh/ssh_known_hosts /etc/ssh/ssh_known_hosts2")))
	if file := found.first("revokedhostkeys"); file != "none" {
		e.RevokedHostKeys = expand(file)
	}
	switch socket := found.first("identityagent"); {
	case socket == "none":
	case socket == "" || socket == "SSH_AUTH_SOCK":
		e.AgentSocket = os.Getenv("SSH_AUTH_SOCK")
	case socket[0] == '$' && !strings.HasPrefix(socket, "${"):
		e.AgentSocket = os.Getenv(socket[1:])
	default:
		e.AgentSocket = expand(socket)
	}
}

// splitPaths undoes the joining by "ssh -G", which drops the quotes around a
// path with spaces: only a word that starts like a full path starts a new one.
func splitPaths(list string) (paths []string) {
	for word := range strings.FieldsSeq(list) {
		if len(paths) > 0 && !strings.ContainsAny(word[:1], "/~%$") {
			paths[len(paths)-1] += " " + word
		} else {
			paths = append(paths, word)
		}
	}
	return paths
}

// expandBraced replaces ${NAME}, and unlike os.ExpandEnv leaves $NAME.
func expandBraced(text string) string {
	before, rest, _ := strings.Cut(text, "${")
	name, after, closed := strings.Cut(rest, "}")
	if !closed {
		return text
	}
	return before + os.Getenv(name) + expandBraced(after)
}

// tokens expands the TOKENS of ssh_config(5).
func (c *Config) tokens(e *Endpoint, found settings) *strings.Replacer {
	local, _ := os.Hostname()
	short, _, _ := strings.Cut(local, ".")
	return strings.NewReplacer("%%", "%", "%d", c.home, "%h", e.host, "%i", strconv.Itoa(os.Getuid()),
		"%k", cmp.Or(found.first("hostkeyalias"), e.target.Host), "%L", short, "%l", local, "%n", e.target.Host,
		"%p", e.port, "%r", e.User, "%u", c.LocalUser, "%C", fmt.Sprintf("%x", sha1.Sum([]byte(local+e.host+e.port+e.User))))
}

// HashesHostNames is asked only when a key is recorded: many systems set
// HashKnownHosts and nothing else, which should not cost every run an "ssh -G".
func (e *Endpoint) HashesHostNames(ctx context.Context) bool {
	var found settings // stays empty after an error
	if e.config.ssh == "" {
		found, _ = e.config.askLibrary(e.target.Host)
	} else {
		found, _ = e.config.askSSH(ctx, e.target, e.config.fileOption())
	}
	return strings.EqualFold(found.first("hashknownhosts"), "yes")
}
