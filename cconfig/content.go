package cconfig

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"os"

	"cdist/internal/rawfile"
)

// largestInMemory keeps the stdin of many thousand calls within a few megabytes.
const largestInMemory = 4 << 10

// Content is what a type call read from stdin. A nil *Content means that the
// call had a terminal, and counts as empty.
type Content struct {
	data []byte
	file string
	sum  [sha256.Size]byte
}

// NewContent holds data in memory.
func NewContent(data []byte) *Content { return &Content{data: data, sum: sha256.Sum256(data)} }

// ReadContent reads to the end, and keeps long content in a file under spoolDir.
func ReadContent(from io.Reader, spoolDir string) (*Content, error) {
	head, err := io.ReadAll(io.LimitReader(from, largestInMemory+1))
	if err != nil || len(head) <= largestInMemory {
		return NewContent(bytes.Clone(head)), err // without the room that was left for more
	}
	file, err := os.CreateTemp(spoolDir, "stdin")
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(file, hash), io.MultiReader(bytes.NewReader(head), from))
	return &Content{file: file.Name(), sum: [sha256.Size]byte(hash.Sum(nil))}, errors.Join(err, file.Close())
}

func (c *Content) empty() bool { return c == nil || c.file == "" && len(c.data) == 0 }

// Equal compares the bytes.
func (c *Content) Equal(other *Content) bool { return c.digest() == other.digest() }

func (c *Content) digest() (sum [sha256.Size]byte) {
	if c.empty() {
		return sum
	}
	return c.sum
}

// Bytes returns the whole content.
func (c *Content) Bytes() ([]byte, error) {
	switch {
	case c == nil:
		return nil, nil
	case c.file != "":
		return os.ReadFile(c.file)
	}
	return c.data, nil
}

// File names the file that holds long content; it is "" for content in memory.
func (c *Content) File() string { return c.file }

func (c *Content) store(path string) error {
	if c.file == "" {
		return rawfile.WritePrivate(path, c.data, os.O_TRUNC)
	}
	return rawfile.LinkOrCopy(c.file, path)
}
