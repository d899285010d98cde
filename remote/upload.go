package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"cdist/internal/shell"
	"cdist/remote/internal/exact"
)

// Upload streams exactly size bytes to a file of mode 0600 on the target. After
// an error the file may be incomplete, so path should be a staging name.
func (s *Session) Upload(ctx context.Context, path string, content io.Reader, size int64) error {
	if err := s.upload(ctx, path, &exact.Reader{Source: content, Left: size}); err != nil {
		return s.named(fmt.Errorf("uploading %s: %w", path, err))
	}
	return nil
}

func (s *Session) upload(ctx context.Context, path string, content *exact.Reader) error {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	// Neither --remote-copy nor the SFTP server runs under sudo.
	if s.options.Become == "" && !s.target.Local {
		if strings.TrimSpace(s.options.RemoteCopy) != "" && shell.Quote(path) == path {
			return s.uploadByCommand(ctx, path, content)
		}
		if link, overSSH := s.transport.(*sshTransport); overSSH && content.Left >= sftpThreshold && !s.noSFTP.Load() {
			s.roundTrips.Add(1)
			if err := link.uploadBySFTP(ctx, path, content); !errors.Is(err, errNoSFTP) {
				return err
			}
			s.noSFTP.Store(true)
		}
	}
	code := fmt.Sprintf(`umask 077; f=%s; { [ ! -f "$f" ] || chmod 600 "$f"; } && cat >"$f" && `+
		`{ [ $(wc -c <"$f") -eq %d ] || { echo "the file arrived in part" >&2; exit 1; }; }`, shell.Quote(path), content.Left)
	return s.execChecked(ctx, code, content, io.Discard)
}
