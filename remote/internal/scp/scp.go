// Package scp stands in for scp in $__remote_copy. It copies files to and from
// one target with nothing but shell code.
package scp

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"cdist/internal/glob"
	"cdist/internal/shell"
	"cdist/remote/internal/exact"
)

// Copier serves one call.
type Copier struct {
	Dir                 string // where relative local paths start
	Recursive, Preserve bool

	Host      string
	CheckHost func(name string) error // refuses the name of another host
	// Exec and Output run code on the host. A status other than 0 is an error.
	Exec   func(ctx context.Context, code string, stdin io.Reader, stdout io.Writer) error
	Output func(ctx context.Context, code string) (string, error)
	// WriteCode emits an && list that writes a file, in a Shell that has the Functions.
	WriteCode        func(script *bytes.Buffer, word string, content []byte)
	Shell, Functions string

	script bytes.Buffer // writes that were not sent yet
}

var errCopyUsage = errors.New("usage: $__remote_copy [-r] [-p] SOURCE... HOST:DESTINATION, or HOST:SOURCE... DESTINATION")

// Run copies all operands but the last to that one.
func (c *Copier) Run(ctx context.Context, operands []string) error {
	if len(operands) < 2 {
		return errCopyUsage
	}
	last := len(operands) - 1
	destination, upload, err := c.locate(operands[last])
	if err != nil {
		return err
	}
	for _, operand := range operands[:last] {
		source, onTarget, err := c.locate(operand)
		switch {
		case err != nil:
		case onTarget == upload:
			err = errCopyUsage
		case upload:
			err = c.upload(ctx, source, destination, last > 1)
		default:
			err = c.download(ctx, source, destination, last > 1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// locate splits off the host. As for scp, a colon after a slash names none.
func (c *Copier) locate(operand string) (path string, onTarget bool, err error) {
	colon := strings.IndexByte(operand, ':')
	if end := strings.Index(operand, "]:"); end > colon && strings.Contains(operand[:colon], "[") {
		colon = end + 1
	}
	if bare := c.Host + ":"; strings.HasPrefix(operand, bare) {
		colon = len(bare) - 1
	}
	if colon <= 0 || strings.Contains(operand[:colon], "/") {
		if !filepath.IsAbs(operand) && c.Dir != "" {
			operand = c.Dir + "/" + operand
		}
		return operand, false, nil
	}
	path = operand[colon+1:]
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = path[1:]
	} else if strings.HasPrefix(path, "/") {
		return path, true, c.CheckHost(operand[:colon])
	}
	return "./" + strings.TrimPrefix(path, "/"), true, c.CheckHost(operand[:colon])
}

// Small files travel together as one script; larger ones are streamed.
const (
	InlineFileLimit = 64 << 10
	scriptLimit     = 4 << 20
)

func (c *Copier) upload(ctx context.Context, source, destination string, several bool) error {
	// "top" is found once, since creating it would change the answer.
	probe := fmt.Sprintf("[ ! -d %s ] || echo directory", shell.Quote(destination))
	answer, err := c.Output(ctx, probe)
	if err != nil {
		return err
	}
	if strings.TrimSpace(answer) == "directory" {
		destination += "/" + filepath.Base(source)
	} else if several {
		return fmt.Errorf("%s is not a directory", destination)
	}
	if err := c.send(ctx, source, destination); err != nil {
		return err
	}
	return c.flush(ctx)
}

func (c *Copier) send(ctx context.Context, source, destination string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	word := shell.Quote(destination)
	// A new file gets the source's mode less the umask; an old one keeps its own.
	mode := fmt.Sprintf("%o", info.Mode().Perm())
	finish := fmt.Sprintf("chmod %s %s", symbolicMode(info.Mode()), word)
	switch {
	case info.IsDir() && !c.Recursive:
		return fmt.Errorf("%s is a directory; add -r", source)
	case info.IsDir():
		fmt.Fprintf(&c.script, "[ -d %s ] || { mkdir -m 700 %[1]s && chmod %s %[1]s; } || exit\n", word, symbolicMode(info.Mode()|0o700))
		entries, err := os.ReadDir(source)
		for _, entry := range entries {
			if err == nil {
				err = c.send(ctx, source+"/"+entry.Name(), destination+"/"+entry.Name())
			}
		}
		if err != nil {
			return err
		}
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", source)
	default:
		if err := c.sendFile(ctx, source, info.Size(), word, finish); err != nil {
			return err
		}
	}
	if c.Preserve {
		fmt.Fprintf(&c.script, "chmod %s %s && TZ=UTC0 touch -t %s %[2]s || exit\n", mode, word, info.ModTime().UTC().Format("200601021504.05"))
	}
	if c.script.Len() > scriptLimit {
		return c.flush(ctx)
	}
	return nil
}

func (c *Copier) sendFile(ctx context.Context, source string, size int64, word, chmod string) error {
	before := fmt.Sprintf("new=; [ -e %s ] || { new=1; (umask 077; true >%[1]s) || exit; }\n", word)
	after := fmt.Sprintf(" || exit\n[ -z \"$new\" ] || %s || exit\n", chmod)
	if size <= InlineFileLimit {
		content, err := os.ReadFile(source)
		c.script.WriteString(before)
		c.WriteCode(&c.script, word, content)
		c.script.WriteString(after)
		return err
	}
	if err := c.flush(ctx); err != nil {
		return err
	}
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	return c.Exec(ctx, before+"cat >"+word+after, &exact.Reader{Source: file, Left: size}, io.Discard)
}

func (c *Copier) flush(ctx context.Context) error {
	if c.script.Len() == 0 {
		return nil
	}
	script := strings.NewReader(c.Functions + "{\n" + c.script.String() + "}\n")
	c.script.Reset()
	return c.Exec(ctx, "exec "+c.Shell, script, io.Discard)
}

// symbolicMode spells a mode so that chmod applies the umask to it: a clause
// that names nobody is masked, and the others only take away.
func symbolicMode(mode fs.FileMode) string {
	text := "a=,+rwx"
	for i, who := range "ugo" {
		missing := ""
		for j, right := range "rwx" {
			if mode&(0o400>>(3*i+j)) == 0 {
				missing += string(right)
			}
		}
		if missing != "" {
			text += "," + string(who) + "-" + missing
		}
	}
	return text
}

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
