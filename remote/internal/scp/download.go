package scp

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"cdist/internal/glob"
	"cdist/internal/shell"
)

//go:embed list.sh
var listScript string

var errBadListing = errors.New("the target's reply is garbled")

// download copies from the target. Names in the listing are believed only if
// they are what was asked for, or lie below it.
func (c *Copier) download(ctx context.Context, source, destination string, several bool) error {
	recursive := ""
	if c.Recursive {
		recursive = "yes"
	}
	code := fmt.Sprintf("source=%s recursive=%s\n%s", shell.Quote(source), recursive, listScript)
	listing, err := c.Output(ctx, code)
	if err != nil {
		return err
	}
	info, err := os.Stat(destination)
	intoDirectory := err == nil && info.IsDir()

	var top, localTop string
	for fields := strings.Split(listing, "\x00"); len(fields) >= 3; fields = fields[3:] {
		kind, long, name := fields[0], fields[1], fields[2]
		if kind == "top" {
			if !intoDirectory && (several || top != "") {
				return fmt.Errorf("%s is not a directory", destination)
			}
			top, localTop = name, destination
			if !requested(source, name) {
				return errBadListing
			}
			if intoDirectory {
				localTop = filepath.Join(destination, path.Base(name))
			}
		}
		local := localTop
		if kind != "top" {
			below, inside := strings.CutPrefix(name, top+"/")
			if top == "" || !inside || !c.Recursive || !filepath.IsLocal(below) {
				return errBadListing
			}
			local = filepath.Join(localTop, below)
		}
		if err := c.fetch(ctx, name, long, local); err != nil {
			return err
		}
	}
	return nil
}

func requested(pattern, name string) bool {
	base := path.Base(name)
	return base != ".." && (name == pattern || base != "/" && glob.Match(path.Base(pattern), base))
}

// fetch copies one entry, which long describes as "ls -l" does.
func (c *Copier) fetch(ctx context.Context, name, long, local string) error {
	if len(long) < 10 {
		return fmt.Errorf("cannot examine %q", name)
	}
	var mode fs.FileMode
	for i, letter := range []byte(long[1:10]) {
		if strings.IndexByte("rwxst", letter) >= 0 {
			mode |= 0o400 >> i
		}
	}
	switch {
	case long[0] == 'd' && !c.Recursive:
		return fmt.Errorf("%q is a directory; add -r", name)
	case long[0] == 'd':
		if err := os.Mkdir(local, mode|0o700); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	case long[0] != '-':
		return fmt.Errorf("%q is not a regular file", name)
	}
	file, err := os.OpenFile(local, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	err = c.Exec(ctx, "cat <"+shell.Quote(name), nil, file)
	if err == nil && c.Preserve {
		err = file.Chmod(mode)
	}
	return errors.Join(err, file.Close())
}
