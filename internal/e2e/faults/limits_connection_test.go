package faults

import (
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

// configureSSH puts lines first, where they win.
func (s *site) configureSSH(lines ...string) {
	path := s.Base + "/home/.ssh/config"
	e2e.WriteFile(s.T, path, strings.Join(lines, "\n")+"\n"+e2e.ReadFile(s.T, path))
}

// alias gives a port on loopback the names that match a pattern.
func (s *site) alias(pattern string, port int) {
	s.configureSSH("Host "+pattern, "HostName 127.0.0.1", fmt.Sprint("Port ", port),
		"IdentityFile "+s.Base+"/home/.ssh/id_ed25519", "UserKnownHostsFile "+s.Base+"/home/.ssh/known_hosts")
}

// replaceServer leads the site's host to a listener that speaks no SSH.
func (s *site) replaceServer(serve func(net.Conn)) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	e2e.Must(s.T, err)
	s.T.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serve(conn)
			conn.Close()
		}
	}()
	s.alias(s.Name, listener.Addr().(*net.TCPAddr).Port)
}

func TestLimitsOnSilence(t *testing.T) {
	t.Parallel()
	beforeLogin := func(s *site) { s.replaceServer(func(net.Conn) { <-s.T.Context().Done() }) }
	afterLogin := func(s *site) {
		s.Server.SetHook(func(request int) testhost.Action {
			if request > 1 {
				return testhost.Stall
			}
			return testhost.Pass
		})
	}
	subtests := map[string]func(*testing.T){}
	for name, limit := range map[string]struct {
		silence             func(*site)
		config, flags, says string
	}{
		"login":                {beforeLogin, "", "", "connecting to .* timed out after 30s"},
		"login, configured":    {beforeLogin, "ConnectTimeout 1", "", "connecting to .* timed out after 1s"},
		"login, with the flag": {beforeLogin, "ConnectTimeout 1", "--timeout 2", "connecting to .* timed out after 2s"},
		"answer":               {afterLogin, "", "", "has not answered for 1m0s"},
		"answer, configured":   {afterLogin, "ServerAliveInterval 2\nServerAliveCountMax 2", "", "has not answered for 4s"},
	} {
		subtests[name] = func(t *testing.T) {
			if limit.config == "" {
				testhost.OnlyInCI(t)
			}
			s := capped(t)
			limit.silence(s)
			s.configureSSH("Host *", limit.config)
			s.Manifest("__file $T/file")
			s.Config(strings.Fields(limit.flags)...).Exits(1).Says(limit.says)
			s.holds("$T")
		}
	}
	together(t, subtests)
}

func TestLimitOnAttempts(t *testing.T) {
	t.Parallel()
	s := capped(t)
	var attempts atomic.Int64
	s.replaceServer(func(net.Conn) { attempts.Add(1) })
	s.Apply(":").Exits(1).Says("closed the connection before the login")
	e2e.Equal(t, fmt.Sprint(attempts.Load()), "4")
}

func TestLimitOnJumps(t *testing.T) {
	t.Parallel()
	s := capped(t)
	s.alias("behind*", s.Server.Port)
	for i := range 9 {
		s.configureSSH(fmt.Sprint("Host behind", i+1), fmt.Sprint("ProxyJump behind", i))
	}
	s.Name = "behind8"
	s.Apply(":").Exits(0)
	s.Name = "behind9"
	s.Config().Exits(1).Says("more than 8 jump hosts")
}

func TestLimitsOnHandshakes(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	for name, limit := range map[string]struct {
		servers, most int
		jump          string
	}{"one server": {1, 4, "none"}, "one jump host": {5, 16, "server1"}} {
		t.Run(name, func(t *testing.T) {
			s := capped(t)
			var mutex sync.Mutex
			var waiting, most int
			full := make(chan struct{})
			// The pause gives a handshake too many the chance to show.
			fill := sync.OnceFunc(func() { time.AfterFunc(300*time.Millisecond, func() { close(full) }) })
			count := func(more int) {
				mutex.Lock()
				defer mutex.Unlock()
				waiting += more
				if most = max(most, waiting); most >= limit.most {
					fill()
				}
			}
			hold := func(config *ssh.ServerConfig) {
				config.BannerCallback = func(ssh.ConnMetadata) string {
					count(1)
					defer count(-1)
					select {
					case <-full:
					case <-t.Context().Done():
					}
					return ""
				}
			}
			args := []string{"config", "-c", "$S", "-r", s.work, "--dry-run", "-p", "100"}
			for i := range limit.servers {
				server := testhost.StartServer(t, s.Base+"/home", testhost.ServerOptions{Name: fmt.Sprint("web", i), Configure: hold})
				s.alias(server.Name+"-*", server.Port)
				for j := range 6 {
					args = append(args, fmt.Sprint(server.Name, "-", j))
				}
			}
			s.configureSSH("Host web*", "ProxyJump "+limit.jump)
			s.Manifest(":")
			s.Cdist(args...).Exits(0)
			mutex.Lock()
			defer mutex.Unlock()
			e2e.Equal(t, fmt.Sprint(most), fmt.Sprint(limit.most))
		})
	}
}

func TestLimitOnConnections(t *testing.T) {
	t.Parallel()
	// crowd starts 12 commands, and lets none end before so many run at once.
	crowd := func(s *site, room int) {
		s.Write("type/__crowd/gencode-local", "cat <<'END'", "for i in $(seq 12); do",
			`$__remote_exec "$__target_host" 'echo $PPID >>$T/started; `+gate("all")+`' &`, "done; wait", "END")
		s.Manifest("__crowd one")
		r := s.capMemory(1024).Config()
		started := func() int { return strings.Count(s.content("$T/started"), "\n") }
		eventually(s.T, "the connections are full", func() bool { return started() >= room })
		s.open("all")
		r.Exits(0)
		e2e.Equal(s.T, fmt.Sprint(started()), "12")
	}
	t.Run("MaxSessions", func(t *testing.T) {
		s := onServer(t, testhost.ServerOptions{MaxSessions: 1})
		crowd(s, 7)
		e2e.Equal(t, fmt.Sprint(s.Server.Logins()), "8")
	})
	t.Run("Dropbear", func(t *testing.T) {
		s := onBusyBox(t, testhost.HostOptions{})
		crowd(s, 8)
		s.PrintsWords("sort -u $T/started | wc -l", "8")
	})
}

// The replies are held in memory, so this limit alone needs a higher cap.
func TestLimitOnReplies(t *testing.T) {
	testhost.OnlyInCI(t)
	s := newSite(e2e.Local(t)).capMemory(3072)
	for i := range 100 {
		s.Write(fmt.Sprint("explorer/big", i), "head -c 60000000 /dev/zero")
	}
	s.Apply(":").Exits(1).Says("replies to one request exceed the limit of 1 GiB")
}
