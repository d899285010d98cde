package testhost

import (
	"bufio"
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
)

//go:embed controller.sh
var controllerScript string

const systemPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Lab is a private network, with loopback only, for throw-away hosts. Add hosts
// from the test's own goroutine.
type Lab struct {
	// Home is $HOME, and root's home, for Command. It has a key and known_hosts
	// in .ssh, and no configuration.
	Home string
	// ClientHome is a $HOME whose SSH configuration reaches the hosts from
	// outside the lab, through relays on 127.0.0.1.
	ClientHome string

	t       testing.TB
	dir     string
	pid     int // of the process that holds the controller's namespaces
	hostKey ssh.Signer
	counts  map[string]int
	hosts   int
}

// NewLab returns a lab without hosts.
func NewLab(t testing.TB) *Lab {
	t.Helper()
	if runtime.GOOS != "linux" {
		Lack(t, "this test needs Linux")
	}
	NeedRoot(t)
	Need(t, "nsenter", "ip", "mount", "chroot")
	// Not TempDir: ssh's control sockets below Home must have short paths.
	dir, err := os.MkdirTemp("", "lab")
	Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	l := &Lab{Home: filepath.Join(dir, "home"), ClientHome: filepath.Join(dir, "client"), t: t, dir: dir, counts: map[string]int{}}
	l.hostKey = key(t, filepath.Join(dir, "host_key"))
	userKey(t, l.Home)
	private, err := os.ReadFile(filepath.Join(l.Home, ".ssh", "id_ed25519"))
	Must(t, err)
	appendTo(t, filepath.Join(l.ClientHome, ".ssh", "id_ed25519"), string(private))
	appendTo(t, filepath.Join(dir, "hosts"), "127.0.0.1 localhost\n")

	holder := exec.Command("/bin/sh", "-ec", controllerScript)
	holder.Env = []string{systemPath, "lab=" + dir}
	holder.SysProcAttr = controllerNamespaces()
	l.pid, err = hold(t, holder)
	if err != nil {
		Lack(t, "this test needs permission to make namespaces: "+err.Error())
	}
	t.Cleanup(l.endStragglers)
	return l
}

// hold starts a script that prints "ready" and then waits for the end of its
// input, which comes with the end of the test or of the test process.
func hold(t testing.TB, cmd *exec.Cmd) (pid int, err error) {
	t.Helper()
	input, err := cmd.StdinPipe()
	Must(t, err)
	output, err := cmd.StdoutPipe()
	Must(t, err)
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	t.Cleanup(func() {
		input.Close()
		_ = cmd.Wait()
	})
	var heard strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if lines.Text() == "ready" {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return cmd.Process.Pid, nil
		}
		heard.WriteString(lines.Text() + "\n")
	}
	return 0, fmt.Errorf("setting up failed:\n%s", heard.String())
}

func (l *Lab) network() string { return fmt.Sprintf("/proc/%d/ns/net", l.pid) }

// endStragglers kills what Command left running, such as ssh's control masters.
// Only this lab's processes can be in its network namespace.
func (l *Lab) endStragglers() {
	ours, err := os.Readlink(l.network())
	if outside, _ := os.Readlink("/proc/thread-self/ns/net"); err != nil || ours == outside {
		return
	}
	links, _ := filepath.Glob("/proc/[0-9]*/ns/net")
	for _, link := range links {
		var pid int
		if _, err := fmt.Sscanf(link, "/proc/%d/", &pid); err != nil || pid == os.Getpid() {
			continue
		}
		if theirs, _ := os.Readlink(link); theirs == ours {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

// Command prepares a program to run as the controller. Its Dir, Env and streams
// may be changed as usual, and signals to its Process reach the program itself.
func (l *Lab) Command(program string, args ...string) *exec.Cmd {
	// The directory is entered anew, since it belongs to the outer mount namespace.
	enter := fmt.Sprintf(`exec %s -t %d -m -n /bin/sh -c 'cd "$0" && exec "$@"' "$PWD" "$@"`, find("nsenter"), l.pid)
	cmd := exec.Command("/bin/sh", append([]string{"-c", enter, "lab", program}, args...)...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SSH_") || strings.HasPrefix(variable, "XDG_")
	}), "HOME="+l.Home)
	return cmd
}

func acceptAll(listener net.Listener, handle func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		handle(conn)
	}
}

// relayFromLoopback returns a port on 127.0.0.1 that leads to dial.
func relayFromLoopback(t testing.TB, rtt time.Duration, dial func() (net.Conn, error)) int {
	t.Helper()
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	Must(t, err)
	relay(t, listener, rtt, dial)
	return listener.Addr().(*net.TCPAddr).Port
}

// relay passes connections on with the added round-trip time, one of which
// stands for TCP's own handshake.
func relay(t testing.TB, listener net.Listener, rtt time.Duration, dial func() (net.Conn, error)) {
	t.Cleanup(func() { listener.Close() })
	go acceptAll(listener, func(near net.Conn) {
		go func() {
			time.Sleep(rtt)
			far, err := dial()
			if err != nil {
				near.Close()
				return
			}
			go delayLine(near, far, rtt/2)
			delayLine(far, near, rtt/2)
		}()
	})
}

// delayLine hands each piece on after the delay, without limiting throughput.
func delayLine(from, to net.Conn, delay time.Duration) {
	type parcel struct {
		content []byte
		sent    time.Time
	}
	inTransit := make(chan parcel, 1024)
	go func() {
		defer to.Close()
		for p := range inTransit {
			time.Sleep(delay - time.Since(p.sent))
			_, _ = to.Write(p.content) // the other direction notices a closed peer
		}
	}()
	defer close(inTransit)
	for buffer := make([]byte, 128<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		inTransit <- parcel{bytes.Clone(buffer[:n]), time.Now()}
	}
}
