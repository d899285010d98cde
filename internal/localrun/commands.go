package localrun

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"cdist/internal/cachedir"
	"cdist/internal/shell"
)

// The tools are links named toolPrefix+tool in the private directory. A link
// runs even where its directory is mounted noexec.
const (
	toolPrefix  = "cdist-"
	remoteExec  = "remote-exec"
	remoteCopy  = "remote-copy"
	sourceTool  = "traced-source" // asks for the traced copy of a file that is about to be sourced
	unknownTool = "unknown-type"  // reports a "__x" that is no command
)

func tools() []string { return []string{remoteExec, remoteCopy, sourceTool, unknownTool} }

func isTypeName(name string) bool {
	return strings.HasPrefix(name, "__") && !strings.ContainsAny(name, "/\x00")
}

// longestTempDir leaves room for our names in a socket address of 104 bytes.
const longestTempDir = 64

// makePrivateDir passes over a $TMPDIR that would need quoting or is too long.
func makePrivateDir() (string, error) {
	var failures error
	for _, parent := range []string{os.TempDir(), "/tmp", "/var/tmp"} {
		if !filepath.IsAbs(parent) || len(parent) > longestTempDir || shell.Quote(parent) != parent || strings.Contains(parent, ":") {
			continue
		}
		dir, err := os.MkdirTemp(parent, "cdist-calls-")
		if err == nil {
			return dir, nil
		}
		failures = errors.Join(failures, err)
	}
	return "", fmt.Errorf("%w; set TMPDIR to a writable directory with a short, plain name", failures)
}

func (r *Runner) linkCommands(cacheDir string) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	for _, tool := range tools() {
		if err := os.Symlink(executable, r.toolPath(tool)); err != nil {
			return err
		}
	}
	names := append(slices.Sorted(maps.Keys(r.types)), "cdist")
	// A cache that is read-only, or that PATH cannot name, only costs time.
	if absolute, err := filepath.Abs(cacheDir); err == nil && cacheDir != "" && !strings.Contains(absolute, ":") {
		if r.binDir, err = makeBinDir(absolute, executable, names); err == nil {
			return nil
		}
	}
	r.binDir, err = makeBinDir(r.private, executable, names)
	return err
}

func makeBinDir(cacheDir, executable string, names []string) (string, error) {
	sum := sha256.Sum256([]byte(executable + "\x00" + strings.Join(names, "\x00")))
	return cachedir.Ensure(filepath.Join(cacheDir, "bin"), sum[:], func(dir string) error {
		for _, name := range names {
			if err := os.Symlink(executable, filepath.Join(dir, name)); err != nil {
				return err
			}
		}
		return nil
	})
}

// Intercept belongs first in main. If a script started this process as a type,
// a remote tool or a query, it has the engine serve the call and returns the
// exit status.
func Intercept() (status int, handled bool) {
	if len(os.Args) == 0 {
		return 0, false
	}
	_, socket, inRun := strings.Cut(os.Getenv(engineVariable), ":")
	command, args := filepath.Base(os.Args[0]), os.Args[1:]
	tool, isTool := strings.CutPrefix(command, toolPrefix)
	switch {
	case isTypeName(command):
	case isTool && slices.Contains(tools(), tool):
		command = tool
	case inRun && isForEngine(args):
		command = "cdist"
	default:
		return 0, false
	}
	if !inRun {
		fmt.Fprintf(os.Stderr, "%s works only in a script that cdist runs, and needs $%s from its environment\n", command, engineVariable)
		return 1, true
	}
	status, err := forward(socket, command, args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: the cdist run that this script belongs to does not answer: %v\n", command, err)
		return 1, true
	}
	return status, true
}

// isForEngine tells whether the arguments of `cdist` are about the host of this run.
func isForEngine(args []string) bool {
	if len(args) == 0 || !slices.Contains([]string{"fact", "lookup", "call", "render", "collect", "each"}, args[0]) {
		return false
	}
	for i, arg := range args[1:] {
		// All that follows a function's or a type's name is theirs.
		if arg == "--" || i == 0 && args[0] == "call" && !strings.HasPrefix(arg, "-") || args[0] == "each" {
			break
		}
		if arg == "--host" || strings.HasPrefix(arg, "--host=") {
			return false
		}
	}
	return true
}

// forward sends one byte with the three standard descriptors, then the fields
// that readRequest expects. The answer is one byte, the exit status.
func forward(socket, command string, args []string) (int, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Net: "unix", Name: socket})
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	if _, _, err := conn.WriteMsgUnix([]byte{0}, syscall.UnixRights(0, 1, 2), nil); err != nil {
		return 0, err
	}
	dir, _ := syscall.Getwd() // a deleted directory matters only to calls that use it
	request := appendList(appendList(nil, append([]string{dir, command}, args...)), os.Environ())
	if _, err := conn.Write(request); err != nil {
		return 0, err
	}
	var status [1]byte
	if _, err := conn.Read(status[:]); errors.Is(err, io.EOF) {
		return 0, errors.New("it has ended")
	} else if err != nil {
		return 0, err
	}
	return int(status[0]), nil
}

// appendList encodes a count and that many fields, each ended by a NUL.
func appendList(buffer []byte, fields []string) []byte {
	buffer = append(strconv.AppendInt(buffer, int64(len(fields)), 10), 0)
	for _, field := range fields {
		buffer = append(append(buffer, field...), 0)
	}
	return buffer
}

func (r *Runner) acceptCommands() {
	for {
		conn, err := r.listener.AcceptUnix()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(10 * time.Millisecond) // out of descriptors, until other calls end
		default:
			go r.serveCommand(conn)
		}
	}
}

// serveCommand answers forward. A request that breaks off gets no answer.
func (r *Runner) serveCommand(conn *net.UnixConn) {
	defer conn.Close()
	files := receiveFiles(conn)
	for _, file := range files {
		defer file.Close()
	}
	if len(files) != 3 {
		return
	}
	call, ok := readRequest(bufio.NewReader(conn))
	if !ok {
		return
	}
	// The command sends nothing more, so the socket turns readable only when
	// the command dies or we hang up.
	hangUp := func() { _ = conn.CloseRead() }
	defer hangUp()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		_, _ = conn.Read(make([]byte, 1))
		cancel()
	}()
	call.Context = ctx
	call.Stdout, call.Stderr = borrowed{files[1], conn}, borrowed{files[2], conn}
	if call.takesStdin() && !isTerminal(files[0]) {
		call.Stdin = borrowed{files[0], conn}
	}
	_, _ = conn.Write([]byte{byte(r.dispatch(call, hangUp))}) // fails only if nobody waits
}

func (c Call) takesStdin() bool {
	if c.Command == "cdist" {
		return len(c.Args) > 0 && (c.Args[0] == "each" || c.Args[0] == "render" && slices.Contains(c.Args, "-"))
	}
	return isTypeName(c.Command) || c.Command == remoteExec || c.Command == remoteCopy
}

func receiveFiles(conn *net.UnixConn) (files []*os.File) {
	control := make([]byte, syscall.CmsgSpace(3*4))
	_, length, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil
	}
	messages, _ := syscall.ParseSocketControlMessage(control[:length])
	for _, message := range messages {
		descriptors, _ := syscall.ParseUnixRights(&message)
		for _, fd := range descriptors {
			files = append(files, os.NewFile(uintptr(fd), "the caller's descriptor"))
		}
	}
	return files
}

func readRequest(in *bufio.Reader) (Call, bool) {
	words, ok := readList(in)
	if !ok || len(words) < 2 {
		return Call{}, false
	}
	env, ok := readList(in)
	getenv := func(name string) (string, bool) { return lookupEnv(env, name) }
	return Call{Dir: words[0], Command: words[1], Args: words[2:], Getenv: getenv}, ok
}

// readList decodes what appendList encodes.
func readList(in *bufio.Reader) (fields []string, ok bool) {
	text, ok := readField(in)
	count, err := strconv.Atoi(text)
	if !ok || err != nil {
		return nil, false
	}
	for range count {
		field, ok := readField(in)
		if !ok {
			return nil, false
		}
		fields = append(fields, field)
	}
	return fields, true
}

func readField(in *bufio.Reader) (string, bool) {
	text, _ := in.ReadString(0)
	return strings.CutSuffix(text, "\x00")
}
