package typetest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"cdist/internal/shell"
	"cdist/internal/writepath"
	"cdist/remote"
)

// scratch is a directory on the target. It holds a directory for each case, with
// $__root and the runs' work directory in it.
type scratch struct {
	session *remote.Session
	// dir leads through no link.
	dir string
}

func newScratch(ctx context.Context, session *remote.Session) (*scratch, error) {
	s := &scratch{session: session}
	printed, err := s.run(ctx, `dir=$(mktemp -d "${TMPDIR:-/tmp}/cdist-test.XXXXXX") && cd "$dir" && pwd -P`, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot make a scratch directory: %w", err)
	}
	s.dir = strings.TrimSuffix(printed.String(), "\n")
	return s, nil
}

// run gives the code's output, or an error with its stderr.
func (s *scratch) run(ctx context.Context, code string, stdin io.Reader) (*bytes.Buffer, error) {
	var stdout, stderr bytes.Buffer
	status, err := s.session.Exec(ctx, code, stdin, &stdout, &stderr)
	if err == nil && status != 0 {
		err = fmt.Errorf("exit status %d\n%s", status, &stderr)
	}
	return &stdout, err
}

// fill makes root, and gives what it then holds.
func (s *scratch) fill(ctx context.Context, root string, files tree) (tree, error) {
	packed, err := files.pack(root)
	if err != nil {
		return nil, err
	}
	code := fmt.Sprintf("umask 022 && mkdir -p %[1]s && cd %[1]s", shell.Quote(root))
	if len(files) > 0 { // BusyBox refuses an empty archive.
		code += " && tar -xopf -"
	}
	if _, err := s.run(ctx, code, packed); err != nil {
		return nil, fmt.Errorf("cannot copy before/ to %s: %w", rootWord, err)
	}
	return s.read(ctx, root)
}

func (s *scratch) read(ctx context.Context, root string) (tree, error) {
	packed, err := s.run(ctx, "cd "+shell.Quote(root)+" && COPYFILE_DISABLE=1 tar -cf - .", nil)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", rootWord, err)
	}
	return unpack(packed, root)
}

// verify traces the script, so that a failure shows which command it was.
func (s *scratch) verify(ctx context.Context, root, interpreter string, script []byte) error {
	code := shell.Export([]string{"__root=" + root, "HOME=" + root}) +
		`cd "$__root" && cat >../verify && exec ` + interpreter + " -ex ../verify </dev/null >&2"
	if _, err := s.run(ctx, code, bytes.NewReader(script)); err != nil {
		return fmt.Errorf("verify fails with %w", err)
	}
	return nil
}

// remove refuses if a case has left something mounted there.
func (s *scratch) remove(ctx context.Context) error {
	code := writepath.ForTypes() + fmt.Sprintf("\n(cdist_find %[1]s -type d ! -perm -700 -exec chmod u+rwx {} ';')\ncdist_remove_tree %[1]s\n", shell.Quote(s.dir))
	if _, err := s.run(ctx, "", strings.NewReader(code)); err != nil {
		return fmt.Errorf("cannot remove the scratch directory %s: %w", s.dir, err)
	}
	return nil
}
