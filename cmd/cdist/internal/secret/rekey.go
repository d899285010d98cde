package secret

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/conf/secrets"
	"cdist/internal/splice"
	"cdist/internal/stat"
	"cdist/internal/textfile"
)

// Rekeyed is a file that was encrypted anew.
type Rekeyed struct {
	Path, Recipients string
	Secrets          int
}

// Rekey encrypts all age values and files at or below the paths for their
// present recipients. If one cannot be, no file changes.
func (s Site) Rekey(ctx context.Context, paths []string) ([]Rekeyed, error) {
	search := search{site: s, seen: map[string]bool{}}
	for _, path := range paths {
		if err := search.visit(path); err != nil {
			return nil, err
		}
	}
	var all []replacement
	var done []Rekeyed
	for _, f := range search.found {
		content, rekeyed, err := s.rekey(f)
		if ctx.Err() != nil {
			return nil, fmt.Errorf("%w; no file was changed", context.Cause(ctx))
		} else if err != nil {
			return nil, fmt.Errorf("%w\nNo file was changed. To leave this one out, name the files or directories to rekey", err)
		} else if rekeyed.Secrets > 0 {
			all, done = append(all, replacement{f, content}), append(done, rekeyed)
		}
	}
	return done, replace(all...)
}

func (s Site) rekey(f file) ([]byte, Rekeyed, error) {
	recipients, err := s.recipientsFor(f.path)
	if err != nil {
		return nil, Rekeyed{}, err
	}
	if !secrets.IsAgeFile(f.content) {
		content, count, err := s.rekeyValues(f, recipients)
		return content, Rekeyed{f.path, recipients.File, count}, err
	}
	text, err := s.decryptFile(f)
	if err != nil {
		return nil, Rekeyed{}, err
	}
	content, err := recipients.EncryptFile(text, f.content)
	return content, Rekeyed{f.path, recipients.File, 1}, err
}

func (s Site) rekeyValues(f file, recipients *secrets.Recipients) (content []byte, count int, err error) {
	document, _, err := f.document()
	if err != nil {
		return nil, 0, err
	}
	var changes []splice.Change
	for _, n := range document.Scalars() {
		if !secrets.IsAgeValue(n.Text) {
			continue
		}
		text, err := s.decryptNode(f, n)
		if err != nil {
			return nil, 0, err
		}
		c := splice.Change{Scalar: n}
		if c.Text, err = recipients.EncryptValue(text); err != nil {
			return nil, 0, err
		}
		// This keeps its quotes.
		if before, after, found := strings.Cut(n.Source, n.Text); found && n.Text == strings.TrimSpace(n.Text) {
			c.Source = before + c.Text + after
		}
		changes = append(changes, c)
	}
	content, err = document.Replace(changes...)
	return content, len(changes), f.named(err)
}

// search finds the files that hold age's ciphertext. It follows links, since a
// secret that it missed would stay readable for a recipient who has left.
type search struct {
	site  Site
	seen  map[string]bool
	found []file
}

func (s *search) visit(path string) error {
	info, err := os.Stat(path)
	if err != nil || s.seen[resolve(path)] {
		return err
	}
	s.seen[resolve(path)] = true
	if info.Mode().IsRegular() {
		return s.examine(path)
	} else if !info.IsDir() {
		return nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if below := filepath.Join(path, entry.Name()); !s.passesOver(below, entry) {
			if err := s.visit(below); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// passesOver knows what is in a conf dir, but no part of the site.
func (s *search) passesOver(path string, entry fs.DirEntry) bool {
	dir, _ := filepath.Abs(filepath.Dir(path))
	switch name := entry.Name(); {
	case slices.Contains([]string{".git", ".hg", ".svn"}, name):
		return true
	case filepath.Base(dir) == ".cdist" && (name == "identity" || name == "exports"):
		return true
	case entry.Type()&fs.ModeSymlink != 0:
		// In files/, a link may name any place on a host.
		root := s.site.confDirOf(dir)
		return root != "" && isPayload(root, dir)
	}
	isStateDir := entry.IsDir() && stat.Present(path+"/format") && stat.IsDir(path+"/cache")
	return isStateDir
}

func (s *search) examine(path string) error {
	start, err := readStart(path)
	if err != nil {
		return err
	}
	if secrets.NeedsPassphrase(start) || !secrets.IsAgeFile(start) && !s.mayBeData(path) {
		return nil
	}
	f, err := read(path)
	if secrets.IsAgeFile(f.content) || bytes.Contains(textfile.Decode(f.content), []byte(secrets.ValuePrefix)) {
		s.found = append(s.found, f)
	}
	return err
}

// mayBeData goes by the place too, since a hierarchy can name any file.
func (s *search) mayBeData(path string) bool {
	switch (file{path: path}).extension() {
	case ".yaml", ".yml", ".json", ".eyaml":
		return true
	case ".md", ".rst", ".txt", ".swp", ".orig", ".rej":
		return false
	}
	root, dir := s.site.placeOf(path)
	return strings.Contains(strings.TrimPrefix(dir, root)+"/", "data/")
}

func readStart(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, secrets.HeaderBytes))
}
