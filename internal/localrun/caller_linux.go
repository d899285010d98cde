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

// A reply is lines: "1" or "2" and a printf format for that descriptor, and
// at last "s" and the status, or runCommand.
const runCommand = "command\n"

// A caller is a shell that waits in __cdist_exchange.
type caller struct {
	pid        int
	onTerminal bool
	request    *os.File // hangs up when the shell leaves the function or dies
	reply      *os.File
}

func (f *fastPath) answer(c caller, address string) {
	// These two block: the shell is quick, and Go's poller would cost more than the wait.
	var err error
	if c.reply, err = c.reopenPipe(callerReply, os.O_WRONLY); err == nil {
		defer c.reply.Close()
		c.request, err = c.reopenPipe(callerRequest, os.O_RDONLY)
	}
	if err != nil {
		// Unless it has died, a shell that we cannot reach would wait for ever.
		if a := f.runner.activation(address); a != nil && !errors.Is(err, os.ErrNotExist) {
			a.cancel(fmt.Errorf("answering a type call: %w; try CDIST_TYPE_CALLS=command", err))
		}
		return
	}
	defer c.request.Close()
	_, _ = c.reply.WriteString(c.serve(f.runner)) // fails only if the shell is gone
}

func (c caller) serve(r *Runner) (lastLine string) {
	call, ok := c.readRequest()
	if !ok || call.Command == "cdist" && !isQuery(call.Args) {
		return runCommand
	}
	if takesStdin(call.Command) && !c.onTerminal {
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
	call.Stdout, call.Stderr, call.Context = stdout, stderr, context.Background()
	call.Dir, _ = os.Readlink(c.path("cwd"))
	return "s" + strconv.Itoa(r.dispatch(call, c.hangUp)) + "\n"
}

func (c caller) readRequest() (Call, bool) {
	in := bufio.NewReader(c.request)
	_, _ = in.Discard(1) // the here-document's newline
	words, ok := readList(in)
	if !ok || len(words) == 0 {
		return Call{}, false
	}
	listing, ok := readField(in)
	env := parseExports(listing)
	getenv := func(name string) (string, bool) { return lookupEnv(env, name) }
	return Call{Command: words[0], Args: words[1:], Getenv: getenv}, ok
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
	if target, _ := os.Readlink(c.descriptorPath(callerStdin)); target == os.DevNull {
		return strings.NewReader(""), func() {}, nil
	}
	file, err := c.reopenPipe(callerStdin, os.O_RDONLY|unix.O_NONBLOCK)
	if err != nil {
		if file, err = c.duplicate(callerStdin); err != nil {
			return nil, nil, err
		}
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

// parseExports turns the output of `export -p` into NAME=value entries. It
// leaves out what a command would not inherit: unset variables and arrays.
func parseExports(listing string) (env []string) {
	for listing != "" {
		// Before the first "=" stand `export NAME` or `declare -FLAGS NAME`.
		end := strings.IndexAny(listing, "=\n")
		if end < 0 {
			break
		}
		head, assigned := listing[:end], listing[end] == '='
		if listing = listing[end+1:]; !assigned {
			continue
		}
		var value string
		value, listing = unquoteLine(listing)
		if space := strings.LastIndexByte(head, ' '); space >= 0 {
			if _, flags, _ := strings.Cut(head[:space], " -"); !strings.ContainsAny(flags, "aA") {
				env = append(env, head[space+1:]+"="+value)
			}
		}
	}
	return env
}

// unquoteLine removes the quoting up to the first newline outside quotes.
func unquoteLine(text string) (value, rest string) {
	var out []byte
	var quote byte // ', " or, for $'...', $
	for i := 0; i < len(text); i++ {
		switch c, more := text[i], i+1 < len(text); {
		case quote == 0 && c == '\n':
			return string(out), text[i+1:]
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote == 0 && strings.HasPrefix(text[i:], "$'"):
			quote = '$'
			i++
		case c == '"' && quote == '"', c == '\'' && (quote == '\'' || quote == '$'):
			quote = 0
		case c == '\\' && more && quote == '$':
			b, length := unescape(text[i+1:])
			out = append(out, b)
			i += length
		case c == '\\' && more && (quote == 0 || quote == '"' && strings.IndexByte("$`\"\\", text[i+1]) >= 0):
			i++
			out = append(out, text[i])
		default:
			out = append(out, c)
		}
	}
	return string(out), ""
}

// unescape decodes what bash writes after a backslash in $'...'.
func unescape(text string) (b byte, length int) {
	for length < min(3, len(text)) && text[length] >= '0' && text[length] <= '7' {
		b = b<<3 | (text[length] - '0')
		length++
	}
	if length > 0 {
		return b, length
	}
	if i := strings.IndexByte("abeEfnrtv", text[0]); i >= 0 {
		return "\a\b\x1b\x1b\f\n\r\t\v"[i], 1
	}
	return text[0], 1
}
