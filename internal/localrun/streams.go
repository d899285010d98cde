package localrun

import (
	"cmp"
	"errors"
	"io"
	"os"
	"reflect"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const (
	// lingerTime is how long background jobs may write after their script ended.
	lingerTime = 250 * time.Millisecond
	// largestPipe bounds what an ended script can have left in a pipe.
	largestPipe = 1 << 20
)

// streams connects a script's standard descriptors to readers and writers.
type streams struct {
	null    *os.File
	theirs  []*os.File // the script's ends of our pipes
	input   *os.File
	outputs []*output
}

func (s *streams) connect(script Script) ([]*os.File, error) {
	stdin, inErr := s.from(script.Stdin)
	stdout, outErr := s.to(script.Stdout)
	stderr := stdout
	var errErr error
	if !sameWriter(script.Stdout, script.Stderr) {
		stderr, errErr = s.to(script.Stderr)
	}
	return []*os.File{stdin, stdout, stderr}, cmp.Or(inErr, outErr, errErr)
}

func sameWriter(a, b io.Writer) bool { return reflect.ValueOf(a).Comparable() && a == b }

func (s *streams) from(source io.Reader) (*os.File, error) {
	if file, ok := source.(*os.File); ok || source == nil {
		return cmp.Or(file, s.null), nil
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.theirs, s.input = append(s.theirs, theirs), ours
	go func() {
		_, _ = io.Copy(ours, source) // a script need not read its input
		ours.Close()
	}()
	return theirs, nil
}

func (s *streams) to(sink io.Writer) (*os.File, error) {
	if file, ok := sink.(*os.File); ok || sink == nil {
		return cmp.Or(file, s.null), nil
	}
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	out := &output{pipe: ours, done: make(chan error, 1)}
	s.theirs, s.outputs = append(s.theirs, theirs), append(s.outputs, out)
	go out.copyTo(sink)
	return theirs, nil
}

func (s *streams) handedOver() {
	for _, file := range s.theirs {
		file.Close()
	}
}

// finish returns when all that the script wrote has been delivered. The
// writers are not used after that.
func (s *streams) finish() (err error) {
	if s.input != nil {
		s.input.Close()
	}
	deadline := time.Now().Add(lingerTime)
	for _, out := range s.outputs {
		_ = out.pipe.SetReadDeadline(deadline) // fails if the copy is complete
	}
	for _, out := range s.outputs {
		err = cmp.Or(err, <-out.done)
	}
	return err
}

type output struct {
	pipe *os.File
	done chan error
}

type copyBuffer [32 << 10]byte

var copyBuffers = sync.Pool{New: func() any { return new(copyBuffer) }}

func (o *output) copyTo(sink io.Writer) {
	defer o.pipe.Close()
	buffer := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buffer)
	// The wrappers hide ReadFrom and WriteTo, which would bring their own buffers.
	_, err := io.CopyBuffer(struct{ io.Writer }{sink}, struct{ io.Reader }{o.pipe}, buffer[:])
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		o.done <- err
		return
	}
	o.done <- o.drain(sink, buffer[:])
	// A daemon holds the pipe. Closing it now would kill that with SIGPIPE.
	_ = o.pipe.SetReadDeadline(time.Time{})
	_, _ = io.Copy(io.Discard, o.pipe)
}

// drain delivers what a slow writer had left in the pipe at the deadline.
func (o *output) drain(sink io.Writer, buffer []byte) error {
	return withDescriptor(o.pipe, func(fd int) error {
		for total := 0; total < largestPipe; {
			n, _ := unix.Read(fd, buffer)
			if n <= 0 {
				break
			}
			if _, err := sink.Write(buffer[:n]); err != nil {
				return err
			}
			total += n
		}
		return nil
	})
}

var errCallOver = errors.New("the calling command has ended")

// borrowed streams through a descriptor that a script shares with us. Its
// blocking mode is the script's and must stay, so borrowed polls before each
// transfer. That way no read outlasts the call and steals later input.
type borrowed struct {
	file *os.File
	over syscall.Conn // turns readable when the call is over
}

// StdinIs reports whether the caller's stdin is that very file or pipe.
func (c Call) StdinIs(file *os.File) bool {
	stdin, ok := c.Stdin.(borrowed)
	if !ok {
		return false
	}
	theirs, theirErr := stdin.file.Stat()
	ours, ourErr := file.Stat()
	return theirErr == nil && ourErr == nil && os.SameFile(theirs, ours)
}

func (b borrowed) Read(p []byte) (int, error) {
	n, err := b.transfer(unix.POLLIN, unix.Read, p)
	if n == 0 && err == nil && len(p) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (b borrowed) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		var n int
		n, err = b.transfer(unix.POLLOUT, unix.Write, p[written:])
		written += n
	}
	return written, err
}

func (b borrowed) transfer(event int16, move func(int, []byte) (int, error), p []byte) (n int, err error) {
	for {
		err = withDescriptor(b.file, func(fd int) error {
			err := withDescriptor(b.over, func(over int) error { return await(fd, event, over) })
			if err == nil {
				n, err = move(fd, p)
			}
			return err
		})
		if !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.EAGAIN) {
			return max(n, 0), err
		}
	}
}

func await(fd int, event int16, over int) error {
	watched := []unix.PollFd{{Fd: int32(fd), Events: event}, {Fd: int32(over), Events: unix.POLLIN}}
	if _, err := unix.Poll(watched, -1); err != nil {
		return err
	}
	if watched[1].Revents != 0 {
		return errCallOver
	}
	return nil
}

// withDescriptor keeps the descriptor open during use and, unlike File.Fd,
// leaves its blocking mode alone.
func withDescriptor(conn syscall.Conn, use func(fd int) error) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	if closed := raw.Control(func(fd uintptr) { err = use(int(fd)) }); closed != nil {
		return closed
	}
	return err
}

func isTerminal(file *os.File) (terminal bool) {
	_ = withDescriptor(file, func(fd int) error {
		terminal = term.IsTerminal(fd)
		return nil
	})
	return terminal
}
