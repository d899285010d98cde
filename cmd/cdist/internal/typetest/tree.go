package typetest

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"cdist/internal/stat"
)

// rootWord stands for the scratch directory in the files and links of a case.
const rootWord = "$__root"

// tree is a directory's content, by relative path.
type tree map[string]node

type node struct {
	// kind is a type flag of tar.
	kind byte
	// content is the target of a link.
	content  string
	mode     int64
	modified int64
}

// readTree reads a directory that need not exist. Of modes and times it keeps only
// what version control does, so that a case means the same in every checkout.
func readTree(dir string) (tree, error) {
	t, files := tree{}, os.DirFS(dir)
	if !stat.Present(dir) {
		return t, nil
	} else if !stat.IsDir(dir) {
		return nil, fmt.Errorf("%s must be a directory, with each file under its path below %s", dir, rootWord)
	}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." || entry.Name() == ".gitkeep" {
			return err
		}
		info, err := entry.Info()
		n := node{kind: tar.TypeReg, mode: 0o644}
		switch {
		case err != nil:
		case entry.IsDir():
			n.kind, n.mode = tar.TypeDir, 0o755
		case entry.Type() == fs.ModeSymlink:
			n.kind = tar.TypeSymlink
			n.content, err = fs.ReadLink(files, name)
		case entry.Type().IsRegular():
			var content []byte
			content, err = fs.ReadFile(files, name)
			if n.content = string(content); info.Mode()&0o100 != 0 {
				n.mode = 0o755
			}
		default:
			err = fmt.Errorf("%s is no file, directory or link", name)
		}
		t[name] = n
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return t, nil
}

// pack dates the files back, so that any write shows in their time.
func (t tree) pack(root string) (*bytes.Buffer, error) {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(t)) {
		n := t[name]
		content := strings.ReplaceAll(n.content, rootWord, root)
		header := &tar.Header{Name: name, Typeflag: n.kind, Mode: n.mode, ModTime: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
		if n.kind == tar.TypeSymlink {
			header.Linkname, content = content, ""
		}
		header.Size = int64(len(content))
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := io.WriteString(archive, content); err != nil {
			return nil, err
		}
	}
	return &packed, archive.Close()
}

func unpack(packed io.Reader, root string) (tree, error) {
	t := tree{}
	for archive := tar.NewReader(packed); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			delete(t, ".")
			return t, nil
		} else if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			return nil, err
		}
		n := node{kind: header.Typeflag, content: strings.ReplaceAll(string(content)+header.Linkname, root, rootWord), mode: header.Mode}
		switch n.kind {
		case tar.TypeLink:
			n = t[path.Clean(header.Linkname)]
		case tar.TypeReg:
			n.modified = header.ModTime.Unix()
		}
		t[path.Clean(header.Name)] = n
	}
}

// changesSince shows all that differs from an earlier state of the same directory.
func (t tree) changesSince(earlier tree) string {
	return compare(earlier, t, "before", "now", func(old, now node) bool { return old == now })
}

// departuresFrom compares kinds and contents. It passes over further directories,
// since version control keeps no empty one.
func (t tree) departuresFrom(wanted tree) string {
	return compare(wanted, t, "wanted", "found", func(want, got node) bool {
		return want.kind == got.kind && want.content == got.content || want == node{} && got.kind == tar.TypeDir
	})
}

func compare(a, b tree, nameA, nameB string, same func(a, b node) bool) string {
	both := maps.Clone(a)
	maps.Copy(both, b)
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(both)) {
		x, y := a[name], b[name]
		switch {
		case same(x, y):
		case x.isText() && y.isText() && x.content != y.content:
			text.WriteString(udiff.Unified(x.label(nameA, name), y.label(nameB, name), x.content, y.content))
		case x.kind != y.kind || x.content != y.content:
			fmt.Fprintf(&text, "%s differs: %s %s, %s %s\n", name, nameA, x.describe(), nameB, y.describe())
		case x.mode != y.mode:
			fmt.Fprintf(&text, "%s differs: %s mode %04o, %s mode %04o\n", name, nameA, x.mode, nameB, y.mode)
		default:
			fmt.Fprintf(&text, "%s has the same content, but a new time\n", name)
		}
	}
	return text.String()
}

// isText also holds for a path that is missing.
func (n node) isText() bool {
	return n == node{} || n.kind == tar.TypeReg && !strings.Contains(n.content, "\x00")
}

func (n node) label(side, name string) string {
	if n == (node{}) {
		return side + "/" + name + " (no such file)"
	}
	return side + "/" + name
}

func (n node) describe() string {
	switch n.kind {
	case 0:
		return "nothing"
	case tar.TypeReg:
		return fmt.Sprintf("a file of %d bytes", len(n.content))
	case tar.TypeDir:
		return "a directory"
	case tar.TypeSymlink:
		return "a link to " + n.content
	}
	return "a special file"
}
