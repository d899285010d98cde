package localrun

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Where a shell keeps its descriptors during __cdist_exchange.
const (
	callerStderr  = 2
	callerStdin   = 6
	callerStdout  = 7
	callerRequest = 8
	callerReply   = 9
)

// A reply is lines: "1" or "2" and a printf format for that descriptor, "k" and
// the descriptors of kept pipes, and at last "s" and the status, or runCommand.
const runCommand = "command\n"

// A caller is a shell that waits in __cdist_exchange.
type caller struct {
	pid        int
	isSubshell bool
	request    *os.File // hangs up when the shell dies, or a subshell leaves the function
	reply      *os.File
}

func (f *fastPath) answer(c caller, address string) {
	a := f.runner.activation(address)
	// These two block: the shell is quick, and Go's poller would cost more than the wait.
	var err error
	if c.reply, err = c.reopenPipe(callerReply, os.O_WRONLY); err == nil {
		defer c.reply.Close()
		c.request, err = c.reopenPipe(callerRequest, os.O_RDONLY)
	}
	if err != nil {
		// Unless it has died, a shell that we cannot reach would wait for ever.
		if a != nil && !errors.Is(err, os.ErrNotExist) {
			a.cancel(fmt.Errorf("answering a type call: %w; try CDIST_TYPE_CALLS=command", err))
		}
		return
	}
	defer c.request.Close()
	if !c.isSubshell && a != nil {
		c.keepPipes(a)
	}
	in := bufio.NewReader(c.request)
	_, _ = in.Discard(1) // the here-document's newline
	for {
		// A write fails only if the shell is gone.
		_, _ = c.reply.WriteString(c.serve(f.runner, in))
		if _, err := in.Peek(1); err != nil || c.isSubshell {
			return
		}
	}
}

// keepPipes offers the pipes for the shell's later calls. It finds them by their
// numbers here, which must not pass to other files while it lives; so a writer
// holds off the request's end until then.
func (c caller) keepPipes(a *activation) {
	writer, err := c.reopenPipe(callerRequest, os.O_WRONLY)
	if err != nil {
		return
	}
	context.AfterFunc(a.ended, func() { writer.Close() })
	fmt.Fprintf(c.reply, "k%d %d\n", c.request.Fd(), c.reply.Fd())
}

func (c caller) serve(r *Runner, in *bufio.Reader) (lastLine string) {
	input, _ := readField(in)
	words, _ := readList(in)
	listing, ok := readField(in)
	if !ok || len(words) == 0 || words[0] == "cdist" && !isForEngine(words[1:]) {
		return runCommand
	}
	call := Call{Command: words[0], Args: words[1:], Getenv: parseExports(listing).lookup, Context: context.Background()}
	if call.takesStdin() && input != "terminal" {
		stdin, release, err := c.stdin()
		if err != nil {
			return runCommand
		}
		defer release()
		call.Stdin = stdin
	}
	stdout, stderr := &callerOutput{caller: c, fd: callerStdout, tag: '1'}, &callerOutput{caller: c, fd: callerStderr, tag: '2'}
	defer stdout.close()
	defer stderr.close()
	call.Stdout, call.Stderr = stdout, stderr
	if !isTypeName(call.Command) {
		call.Dir, _ = os.Readlink(c.path("cwd"))
	}
	return "s" + strconv.Itoa(r.dispatch(call, c.hangUp)) + "\n"
}

// hangUp makes the request pipe readable, which ends borrowed streams.
func (c caller) hangUp() {
	_ = withDescriptor(c.request, func(fd int) error {
		return os.WriteFile("/proc/self/fd/"+strconv.Itoa(fd), []byte{0}, 0)
	})
}

func (c caller) path(entry string) string { return "/proc/" + strconv.Itoa(c.pid) + "/" + entry }

func (c caller) descriptorPath(fd int) string { return c.path("fd/" + strconv.Itoa(fd)) }

// reopenPipe opens the shell's descriptor anew. Only an unnamed pipe is the
// same thing afterwards; anything else counts as absent.
func (c caller) reopenPipe(fd, flags int) (*os.File, error) {
	path := c.descriptorPath(fd)
	if target, err := os.Readlink(path); err != nil {
		return nil, err
	} else if !strings.HasPrefix(target, "pipe:") {
		return nil, os.ErrNotExist
	}
	return openPipe(path, flags)
}

func openPipe(path string, flags int) (*os.File, error) {
	for pause := time.Millisecond; ; pause *= 2 {
		opened, err := unix.Open(path, flags|unix.O_CLOEXEC, 0)
		switch {
		case err == nil:
			return os.NewFile(uintptr(opened), path), nil
		case pause > 2*time.Second || !errors.Is(err, syscall.EMFILE) && !errors.Is(err, syscall.EINTR):
			return nil, &os.PathError{Op: "open", Path: path, Err: err}
		}
		time.Sleep(pause)
	}
}

func (c caller) stdin() (stdin io.Reader, release func(), err error) {
	var file *os.File
	path := c.descriptorPath(callerStdin)
	switch target, _ := os.Readlink(path); {
	case target == os.DevNull:
		return strings.NewReader(""), func() {}, nil
	case strings.HasPrefix(target, "pipe:"):
		file, err = openPipe(path, os.O_RDONLY|unix.O_NONBLOCK)
	default:
		file, err = c.duplicate(callerStdin)
	}
	if err != nil {
		return nil, nil, err
	}
	return borrowed{file, c.request}, func() { file.Close() }, nil
}

// duplicate shares the descriptor, offset and all. Sandboxes often forbid it.
func (c caller) duplicate(fd int) (*os.File, error) {
	process, err := unix.PidfdOpen(c.pid, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(process)
	if fd, err = unix.PidfdGetfd(process, fd, 0); err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "the caller's descriptor"), nil
}

// callerOutput writes straight to a pipe. Anything else the shell prints
// itself, so that a file's offset moves as it should.
type callerOutput struct {
	caller
	fd   int
	tag  byte
	once sync.Once
	pipe *os.File
}

func (o *callerOutput) Write(p []byte) (int, error) {
	o.once.Do(func() { o.pipe, _ = o.reopenPipe(o.fd, os.O_WRONLY|unix.O_NONBLOCK) })
	if o.pipe != nil {
		return borrowed{o.pipe, o.request}.Write(p)
	}
	line := []byte{o.tag}
	for _, b := range p {
		if b >= ' ' && b <= '~' && b != '%' && b != '\\' && b != '-' {
			line = append(line, b)
		} else if b == '%' {
			line = append(line, "%%"...)
		} else {
			line = append(line, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
		}
	}
	if _, err := o.reply.Write(append(line, '\n')); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (o *callerOutput) close() {
	o.once.Do(func() {})
	if o.pipe != nil {
		o.pipe.Close()
	}
}
