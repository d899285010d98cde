package targetfs

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"time"
)

// smallContent is the most that is held in memory for a source.
const smallContent = 256 << 10

// Content is a file's bytes: in memory, or in a large file on the controller.
type Content struct {
	data     []byte
	path     string
	size     int64
	modified time.Time
}

// Text returns content that is in memory.
func Text(data []byte) Content { return Content{data: data, size: int64(len(data))} }

// Source returns the content of a regular file on the controller.
func Source(path string) (Content, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return Content{}, err
	case !info.Mode().IsRegular():
		return Content{}, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > smallContent:
		return Content{path: path, size: info.Size(), modified: info.ModTime()}, nil
	}
	data, err := os.ReadFile(path)
	return Text(data), err
}

// Size is the number of bytes.
func (c Content) Size() int64 { return c.size }

// Bytes returns all of the content, unless it is larger than MaxBytes.
func (c Content) Bytes() ([]byte, error) {
	if c.path == "" {
		return c.data, nil
	}
	if c.size > MaxBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB for a file that is edited", c.path, MaxBytes>>20)
	}
	reader, err := c.Open()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return io.ReadAll(reader)
}

// Open streams the content. It fails if the file has changed since Source.
func (c Content) Open() (io.ReadCloser, error) {
	if c.path == "" {
		return io.NopCloser(bytes.NewReader(c.data)), nil
	}
	file, err := os.Open(c.path)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || info.Size() != c.size || !info.ModTime().Equal(c.modified) {
		file.Close()
		return nil, fmt.Errorf("%s changed during the run; run again", c.path)
	}
	return file, nil
}

// Equal reports whether two contents are the same bytes.
func (c Content) Equal(other Content) (bool, error) {
	if c.size != other.size || c.path == "" && other.path == "" {
		return c.size == other.size && bytes.Equal(c.data, other.data), nil
	}
	mine, err := sum("sha256sum", c)
	if err != nil {
		return false, err
	}
	theirs, err := sum("sha256sum", other)
	return mine == theirs, err
}
