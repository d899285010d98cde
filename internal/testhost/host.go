package testhost

import (
	_ "embed"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"cdist/internal/shell"
)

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
	cmd := exec.Command(find("nsenter"), "--net="+l.network(), "/bin/sh", "-ec", bootScript)
	cmd.Env = []string{systemPath, "LC_ALL=C", "lab=" + l.dir, "scratch=" + scratch, "kind=" + kind, "name=" + h.Name, "listen=" + listen,
		"sftp=" + sftp, "sshd=" + strings.Join(options.SSHD, "\n"), "without=" + strings.Join(options.Without, " ")}
	cmd.SysProcAttr = hostNamespaces()
	var err error
	h.pid, err = hold(t, cmd)
	Must(t, err)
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
