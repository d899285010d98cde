package testhost

import (
	"bufio"
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"cdist/internal/shell"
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

//go:embed boot.sh
var bootScript string

// HostOptions shape a throw-away host.
type HostOptions struct {
	Name    string        // default host1, host2, ... for Debian and dumb1, ... for BusyBox
	RTT     time.Duration // added round-trip time
	SSHD    []string      // Debian: further lines of sshd_config
	NoSFTP  bool          // Debian: no SFTP subsystem; BusyBox never has one
	Without []string      // BusyBox: applets to take away
}

// Host is a running throw-away host. Its methods end the test if they fail.
type Host struct {
	Name    string
	Address string // inside the lab; SSH is on port 22
	// Root is the host's "/" as the test sees it. The kernel resolves an absolute
	// symbolic link below it against the real machine, so write with WriteFile or Run.
	Root string
	Lab  *Lab
	pid  int
	// keeper is the process that starts a booted host again when it reboots.
	keeper int
}

// Debian starts a copy of this machine, with empty /root, /run and /tmp.
func (l *Lab) Debian(options HostOptions) *Host {
	l.t.Helper()
	Need(l.t, "/usr/sbin/sshd")
	return l.boot("debian", "host", options)
}

// BusyBox starts a host that has nothing but BusyBox and Dropbear.
func (l *Lab) BusyBox(options HostOptions) *Host {
	l.t.Helper()
	Need(l.t, "busybox", "dropbear", "dropbearconvert")
	return l.boot("busybox_only", "dumb", options)
}

func (l *Lab) boot(kind, prefix string, options HostOptions) *Host {
	t := l.t
	t.Helper()
	l.hosts++
	h := &Host{Name: options.Name, Address: fmt.Sprintf("127.22.%d.%d", l.hosts/200, l.hosts%200+1), Lab: l}
	if l.counts[kind]++; h.Name == "" {
		h.Name = prefix + strconv.Itoa(l.counts[kind])
	}
	listen := h.Address + ":22"
	if options.RTT > 0 {
		listen = h.Address + ":2222"
	}
	sftp := "Subsystem sftp internal-sftp"
	if options.NoSFTP {
		sftp = ""
	}
	scratch := filepath.Join(l.dir, strconv.Itoa(l.hosts))
	Must(t, os.Mkdir(scratch, 0o700))
	script := bootScript
	if kind == booted {
		script = bootedScript
	}
	cmd := exec.Command(find("nsenter"), "--net="+l.network(), "/bin/sh", "-ec", script)
	cmd.Env = []string{systemPath, "LC_ALL=C", "lab=" + l.dir, "scratch=" + scratch, "kind=" + kind, "name=" + h.Name, "listen=" + listen,
		"sftp=" + sftp, "sshd=" + strings.Join(options.SSHD, "\n"), "without=" + strings.Join(options.Without, " "), "image=" + image()}
	cmd.SysProcAttr = hostNamespaces()
	var err error
	h.pid, err = hold(t, cmd)
	Must(t, err)
	if kind == booted {
		h.keeper = onlyChild(t, h.pid)
		h.findSystemd()
	}
	h.Root = fmt.Sprintf("/proc/%d/root", h.pid)

	dial := func() (net.Conn, error) {
		return inNetwork(l.network(), func() (net.Conn, error) { return net.Dial("tcp4", listen) })
	}
	Must(t, awaitListener(dial))
	if options.RTT > 0 {
		listener, err := inNetwork(l.network(), func() (net.Listener, error) { return net.Listen("tcp4", h.Address+":22") })
		Must(t, err)
		relay(t, listener, options.RTT, dial)
	}
	appendTo(t, filepath.Join(l.dir, "hosts"), h.Address+" "+h.Name+"\n")
	appendTo(t, filepath.Join(l.Home, ".ssh", "known_hosts"), h.Name+","+h.Address+" "+publicLine(l.hostKey))
	introduce(t, l.ClientHome, h.Name, relayFromLoopback(t, options.RTT, dial), l.hostKey)
	return h
}

func awaitListener(dial func() (net.Conn, error)) error {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		conn, err := dial()
		if err == nil {
			return conn.Close()
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the SSH server did not start: %w", err)
		}
	}
}

// Command prepares one of the host's programs to run there as root, without SSH.
func (h *Host) Command(program string, args ...string) *exec.Cmd {
	if _, err := os.Stat(h.Root); err != nil && h.keeper != 0 {
		h.findSystemd()
		h.Root = fmt.Sprintf("/proc/%d/root", h.pid)
	}
	cmd := exec.Command(find("nsenter"), append([]string{"-t", strconv.Itoa(h.pid), "-m", "-u", "-i", "-n", "-p", "-r", "-w", program}, args...)...)
	cmd.Env = []string{systemPath, "HOME=/root"}
	return cmd
}

// Run runs a script on the host under "sh -e" and returns its stdout.
func (h *Host) Run(script string) string {
	h.Lab.t.Helper()
	return h.run(script, "")
}

func (h *Host) run(script, input string) string {
	h.Lab.t.Helper()
	var stderr strings.Builder
	cmd := h.Command("/bin/sh", "-ec", script)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		h.Lab.t.Fatalf("on %s: %s: %v\n%s", h.Name, script, err, &stderr)
	}
	return string(output)
}

// WriteFile writes a file on the host, making its directory if needed.
func (h *Host) WriteFile(path, content string) {
	h.Lab.t.Helper()
	h.run("umask 022; mkdir -p "+shell.Quote(filepath.Dir(path))+"; cat >"+shell.Quote(path), content)
}

// ReadFile returns the content of a file on the host.
func (h *Host) ReadFile(path string) string {
	h.Lab.t.Helper()
	return h.Run("cat " + shell.Quote(path))
}

// Install copies a file of this machine to the host, with the given mode.
func (h *Host) Install(source, path string, mode fs.FileMode) {
	h.Lab.t.Helper()
	content, err := os.ReadFile(source)
	Must(h.Lab.t, err)
	h.WriteFile(path, string(content))
	h.Run(fmt.Sprintf("chmod %o %s", mode.Perm(), shell.Quote(path)))
}

// AddUser makes an ordinary account that the lab's key can log in to.
func (h *Host) AddUser(name, loginShell string) {
	h.Lab.t.Helper()
	h.Run("name=" + shell.Quote(name) + " shell=" + shell.Quote(loginShell) + `
		id=$((5000 + $(wc -l </etc/passwd)))
		echo "$name:x:$id:$id::/home/$name:$shell" >>/etc/passwd
		echo "$name:*:19000::::::" >>/etc/shadow
		echo "$name:x:$id:" >>/etc/group
		mkdir -p "/home/$name/.ssh"
		cp /run/authorized_keys "/home/$name/.ssh"
		chmod -R go-w "/home/$name"
		chown -R "$id:$id" "/home/$name"`)
}
