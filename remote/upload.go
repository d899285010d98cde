package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"cdist/internal/shell"
)

// Upload streams exactly size bytes to a file of mode 0600 on the target. After
// an error the file may be incomplete, so path should be a staging name.
func (s *Session) Upload(ctx context.Context, path string, content io.Reader, size int64) error {
	if err := s.upload(ctx, path, &exactReader{content, size}); err != nil {
		return s.named(fmt.Errorf("uploading %s: %w", path, err))
	}
	return nil
}

func (s *Session) upload(ctx context.Context, path string, content *exactReader) error {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	// Neither --remote-copy nor the SFTP server runs under sudo.
	if s.options.Become == "" && !s.target.Local {
		if strings.TrimSpace(s.options.RemoteCopy) != "" && shell.Quote(path) == path {
			return s.uploadByCommand(ctx, path, content)
		}
		if link, overSSH := s.transport.(*sshTransport); overSSH && content.left >= sftpThreshold && !s.noSFTP.Load() {
			s.roundTrips.Add(1)
			if err := link.uploadBySFTP(ctx, path, content); !errors.Is(err, errNoSFTP) {
				return err
			}
			s.noSFTP.Store(true)
		}
	}
	code := fmt.Sprintf(`umask 077; f=%s; { [ ! -f "$f" ] || chmod 600 "$f"; } && cat >"$f" && `+
		`{ [ $(wc -c <"$f") -eq %d ] || { echo "the file arrived in part" >&2; exit 1; }; }`, shell.Quote(path), content.left)
	return s.execChecked(ctx, code, content, io.Discard)
}

// exactReader fails if its source ends early.
type exactReader struct {
	source io.Reader
	left   int64
}

var errShortSource = errors.New("the source became shorter while it was read; run again")

func (r *exactReader) Read(p []byte) (int, error) {
	if r.left <= 0 {
		return 0, io.EOF
	}
	n, err := r.source.Read(p[:min(int64(len(p)), r.left)])
	r.left -= int64(n)
	if errors.Is(err, io.EOF) && r.left > 0 {
		err = errShortSource
	}
	return n, err
}
