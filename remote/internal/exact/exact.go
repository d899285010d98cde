// Package exact reads a file whose size the target has been told in advance.
package exact

import (
	"errors"
	"io"
)

// Reader fails if its source ends early.
type Reader struct {
	Source io.Reader
	Left   int64
}

var errShortSource = errors.New("the source became shorter while it was read; run again")

func (r *Reader) Read(p []byte) (int, error) {
	if r.Left <= 0 {
		return 0, io.EOF
	}
	n, err := r.Source.Read(p[:min(int64(len(p)), r.Left)])
	r.Left -= int64(n)
	if errors.Is(err, io.EOF) && r.Left > 0 {
		err = errShortSource
	}
	return n, err
}
