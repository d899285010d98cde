package remote

import (
	"cmp"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// endpoint is everything needed to connect to one SSH server.
type endpoint struct {
	target           Target // as named
	user, host, port string
	network          string
	proxyCommand     string
	jumps            []Target // first hop first

	identities, certificates []string
	ownIdentities            bool // configured, as opposed to the default names
	identitiesOnly           bool
	agentSocket              string

	keyAddress                 string // host:port under which the host key is recorded
	userHostKeys, moreHostKeys []string
	revokedHostKeys            string
	acceptNew                  bool

	connectTimeout, silenceLimit time.Duration
}

func (e *endpoint) address() string { return net.JoinHostPort(e.host, e.port) }

func (c *configuration) resolve(ctx context.Context, target Target, options Options, fallbackUser string) (*endpoint, error) {
	if err := checkHost(target.Host); err != nil {
		return nil, err
	}
	limit := max(options.Timeout, defaultConnectTimeout) // "Match exec" runs anything
	ctx, cancel := context.WithTimeoutCause(ctx, limit, timeoutError(limit))
	defer cancel()
	found, err := c.lookup(ctx, target, fallbackUser)
	if err != nil {
		return nil, err
	}
	is := func(keyword string, values ...string) bool {
		return slices.Contains(values, strings.ToLower(found.first(keyword)))
	}
	e := &endpoint{
		target:         target,
		user:           found.first("user"),
		host:           target.Host,
		port:           cmp.Or(found.first("port"), "22"),
		network:        "tcp",
		identitiesOnly: is("identitiesonly", "yes", "true"),
		acceptNew:      options.AcceptNew || is("stricthostkeychecking", "accept-new", "no", "false", "off"),
	}
	if name := found.first("hostname"); name != "" {
		e.host = strings.ReplaceAll(name, "%h", target.Host)
	}
	if target.Port != 0 {
		e.port = strconv.Itoa(target.Port)
	}
	switch {
	case options.Family == 4, options.Family == 0 && is("addressfamily", "inet"):
		e.network = "tcp4"
	case options.Family == 6, options.Family == 0 && is("addressfamily", "inet6"):
		e.network = "tcp6"
	}
	e.keyAddress = strings.ToLower(e.address())
	if alias := found.first("hostkeyalias"); alias != "" {
		e.keyAddress = net.JoinHostPort(strings.ToLower(alias), "22")
	}
	e.setTimes(found, options.Timeout)
	tokens := c.tokens(e, found)
	e.setFiles(found, func(path string) string { return c.expandHome(tokens.Replace(expandBraced(path))) })
	if command := found.first("proxycommand"); command != "" && command != "none" {
		e.proxyCommand = tokens.Replace(command)
	} else if e.jumps, err = parseJumps(tokens.Replace(found.first("proxyjump"))); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *endpoint) setTimes(found settings, timeout time.Duration) {
	number := func(keyword string) time.Duration {
		n, _ := strconv.ParseUint(found.first(keyword), 10, 16)
		return time.Duration(n)
	}
	e.connectTimeout = cmp.Or(timeout, number("connecttimeout")*time.Second, defaultConnectTimeout)
	e.silenceLimit = number("serveraliveinterval") * cmp.Or(number("serveralivecountmax"), 3) * time.Second
	if e.silenceLimit == 0 {
		e.silenceLimit = min(time.Minute, max(cmp.Or(timeout, time.Minute), 5*time.Second))
	}
}

func (e *endpoint) setFiles(found settings, expand func(string) string) {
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
	e.ownIdentities = len(identities) > 0 && !slices.Contains(identities, "~/.ssh/id_ecdsa")
	if len(identities) == 0 {
		identities = []string{"~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ecdsa_sk", "~/.ssh/id_ed25519", "~/.ssh/id_ed25519_sk"}
	}
	e.identities, e.certificates = paths(identities), paths(found["certificatefile"])
	e.userHostKeys = paths(splitPaths(cmp.Or(found.first("userknownhostsfile"), "~/.ssh/known_hosts ~/.ssh/known_hosts2")))
	e.moreHostKeys = paths(splitPaths(cmp.Or(found.first("globalknownhostsfile"), "/etc/ssh/ssh_known_hosts /etc/ssh/ssh_known_hosts2")))
	if file := found.first("revokedhostkeys"); file != "none" {
		e.revokedHostKeys = expand(file)
	}
	switch socket := found.first("identityagent"); {
	case socket == "none":
	case socket == "" || socket == "SSH_AUTH_SOCK":
		e.agentSocket = os.Getenv("SSH_AUTH_SOCK")
	case socket[0] == '$' && !strings.HasPrefix(socket, "${"):
		e.agentSocket = os.Getenv(socket[1:])
	default:
		e.agentSocket = expand(socket)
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
func (c *configuration) tokens(e *endpoint, found settings) *strings.Replacer {
	local, _ := os.Hostname()
	short, _, _ := strings.Cut(local, ".")
	return strings.NewReplacer("%%", "%", "%d", c.home, "%h", e.host, "%i", strconv.Itoa(os.Getuid()),
		"%k", cmp.Or(found.first("hostkeyalias"), e.target.Host), "%L", short, "%l", local, "%n", e.target.Host,
		"%p", e.port, "%r", e.user, "%u", c.localUser, "%C", fmt.Sprintf("%x", sha1.Sum([]byte(local+e.host+e.port+e.user))))
}

func parseJumps(list string) (hops []Target, err error) {
	if list == "" || list == "none" {
		return nil, nil
	}
	for text := range strings.SplitSeq(list, ",") {
		hop, err := ParseTarget(strings.TrimPrefix(strings.TrimSpace(text), "ssh://"))
		if hop.Local {
			err = errors.New("it cannot be " + localName)
		}
		if err != nil {
			return nil, fmt.Errorf("ProxyJump in the SSH configuration: %w", err)
		}
		hops = append(hops, hop)
	}
	return hops, nil
}
