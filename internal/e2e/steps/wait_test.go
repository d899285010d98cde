package steps

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

func TestWaitInItsPlaceIsNoChange(t *testing.T) {
	s := local(t)
	s.Apply(`__exec a --command 'echo a >>$T/log' --creates $T/f`, `__wait_for w --command '`+flaky("w", 2)+`; : >$T/f'`,
		`__exec b --command 'echo b >>$T/log' --creates $T/f`).Exits(0).Contains("1 changed")
	logged(s, "a w w")

	s.Write("types/__after/gencode-refresh", `echo 'echo refreshed >>$T/log'`)
	s.Apply(`__wait_for w --command 'echo w >>$T/log' --notify __after/a`, "__after a", "__wait_for f --path $T/f").Exits(0).Contains("0 changed")
	logged(s, "w")
}

func TestWaitThatFailsStopsTheRun(t *testing.T) {
	s := local(t)
	s.Apply("__wait_for w --path \"$T/it's not\" --timeout 1", `__exec b --command 'echo b >>$T/log'`).Exits(1).Contains("__wait_for/w", "timed out", "it's not does not exist")
	logged(s, "")
	s.Apply(`__wait_for w --command '`+flaky("w", 3)+`' --timeout 0 --retries 1 --retry-delay 0`).Exits(1).Contains("not yet", "last of 2 tries")
	logged(s, "w w")
}

func TestWaitInADryRun(t *testing.T) {
	s := local(t)
	wait := `__wait_for w --command 'echo w >>$T/log; [ -e $T/f ]'`
	s.Check(wait).Exits(1).Contains("not ready")
	logged(s, "w")
	s.Check("__file $T/f", wait).Exits(3).Contains("pending __wait_for/w")
	logged(s, "")
	s.Converge("__file $T/f", wait, wait+" --tag again", "require=__wait_for/w __file $T/g")
	logged(s, "w w")
}

func TestWaitRefusesBadCalls(t *testing.T) {
	s := local(t)
	for flags, reason := range map[string]string{
		"": "nothing to wait for", "--port 1 --path /": "--port --path", "--port 65536": "1 to 65535", "--port http": "integer",
		"--path / --host localhost": "goes with --port", "--url localhost": "--url", "--command ''": "--command", "--path / --timeout soon": "a time",
	} {
		s.Apply("__wait_for w " + flags).Exits(1).Contains(reason)
	}
}

// withOnly gives @local no other means to reach a network than the tool.
func withOnly(t *testing.T, tool string) *e2e.Site {
	s := local(t)
	testhost.Need(t, tool)
	bin := t.TempDir()
	programs, err := filepath.Glob("/usr/bin/*")
	e2e.Must(t, err)
	for _, program := range programs {
		if name := filepath.Base(program); !strings.Contains(" curl wget bash nc telnet ", " "+name+" ") {
			e2e.Must(t, os.Symlink(program, filepath.Join(bin, name)))
		}
	}
	program, err := exec.LookPath(tool)
	e2e.Must(t, err)
	e2e.Must(t, os.Symlink(program, filepath.Join(bin, tool)))
	s.Env = append(s.Env, "PATH="+bin, "http_proxy=http://127.0.0.1:1")
	return s
}

func TestWaitForAURL(t *testing.T) {
	for _, tool := range []string{"curl", "wget", "bash"} {
		t.Run(tool, func(t *testing.T) {
			s := withOnly(t, tool)
			var asked atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch _, password, _ := r.BasicAuth(); {
				case r.URL.Path == "/moved":
					http.Redirect(w, r, "/slow?a=[1]&b=$x", http.StatusFound)
				case r.URL.RequestURI() == "/slow?a=[1]&b=$x" && asked.Add(1) > 1, password == "p@ss":
					w.WriteHeader(http.StatusNoContent)
				case r.URL.Path == "/private":
					w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
					w.WriteHeader(http.StatusUnauthorized)
				default:
					w.WriteHeader(http.StatusServiceUnavailable)
				}
			}))
			defer server.Close()
			s.Apply("__wait_for a --url "+server.URL+"/moved", fmt.Sprintf("__wait_for b --url http://me:p%%40ss@%s/private", server.Listener.Addr())).Exits(0)
			e2e.Equal(t, fmt.Sprint(asked.Load()), "2")
			s.Apply("__wait_for a --timeout 0 --url " + server.URL).Exits(1).Says(`\b503\b`)
			if tool == "bash" {
				port := server.Listener.Addr().(*net.TCPAddr).Port
				s.Apply(fmt.Sprintf("__wait_for a --host 127.0.0.1 --port %d", port),
					fmt.Sprintf("__wait_for b --timeout 1h --url https://127.0.0.1:%d", port)).Exits(1).Contains("__wait_for/b", "needs curl or wget")
			}
		})
	}
}

func TestWaitOnBusyBox(t *testing.T) {
	for name, without := range map[string][]string{"whole": nil, "no nc": {"nc", "setsid"}, "no wget": {"wget", "timeout"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := e2e.InLab(t, testhost.NewLab(t).BusyBox(testhost.HostOptions{Without: without}))
			waits := []string{"__wait_for a --port 8080", "__wait_for b --port 8080 --host 127.0.0.1", "__wait_for c --url http://127.0.0.1:8080/sub"}
			for _, wait := range waits {
				s.Apply(wait+" --timeout 0").Exits(1).Says("not ready", "8080")
			}
			s.Converge(append([]string{
				"__exec serve --creates /www --command 'mkdir -p /www/sub; echo up >/www/sub/index.html; (sleep 1; httpd -p 8080 -h /www) &'",
			}, waits...)...)
			s.Apply("__wait_for a --url http://127.0.0.1:8080/none --timeout 0").Exits(1).Contains("404")
			if without == nil {
				s.Apply("__wait_for a --command 'sleep 4321; :' --timeout 1").Exits(1).Contains("timed out", "hung")
				s.Manifest("__wait_for a --command 'sleep 4321; :' --timeout 1h")
				s.Config("--timeout", "5s").Exits(1).Contains("timed out")
				s.Prints("ps | grep -c 'sleep 432[1]' || :", "0\n")
			}
		})
	}
}
