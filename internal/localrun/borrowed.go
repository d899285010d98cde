package localrun

import (
	"errors"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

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
