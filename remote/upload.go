package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/pkg/sftp"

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

// sftpThreshold is the size from which SFTP's further round trips no
// longer matter. Smaller files go through the shell.
const sftpThreshold = 4 << 20

// errNoSFTP means that nothing was read from the source yet.
var errNoSFTP = errors.New("the server has no working SFTP")

func (t *sshTransport) uploadBySFTP(ctx context.Context, path string, content io.Reader) error {
	p, err := t.request(ctx, "subsystem", "sftp")
	if err != nil {
		return err
	}
	defer p.release()
	go func() { _, _ = io.Copy(io.Discard, p.stderr) }()
	openSSH := strings.Contains(string(t.all()[0].client.ServerVersion()), "OpenSSH")
	outcome := make(chan error, 1)
	go func() { outcome <- writeBySFTP(p, path, content, openSSH) }()
	select {
	case err = <-outcome:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if errors.Is(err, errNoSFTP) {
		// The fallback can then have its place, if the server has few.
		p.release()
		p.exitedWithin(lastWords)
	}
	if cause := t.all()[0].failure(); err != nil && cause != nil {
		return fmt.Errorf("%w (%w)", ErrLost, cause)
	}
	// This version of the protocol has no code for a full disk.
	if status, ok := errors.AsType[*sftp.StatusError](err); ok && status.FxCode() == sftp.ErrSSHFxFailure {
		return fmt.Errorf("%w; check whether the target's disk is full or read-only", err)
	}
	return err
}

func writeBySFTP(p *process, path string, content io.Reader, openSSH bool) error {
	// A missing server and a talkative login both show as a failed greeting.
	client, err := sftp.NewClientPipe(p.stdout, p.stdin)
	if err != nil {
		return errNoSFTP
	}
	if _, large := client.HasExtension("limits@openssh.com"); large && openSSH {
		// OpenSSH then takes 256 KiB a message. Others need take no more than 32 KiB.
		if err := sftp.MaxPacketUnchecked(128 << 10)(client); err != nil {
			return err
		}
	}
	file, err := client.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return errNoSFTP // the shell may have rights that SFTP lacks, and names the cause better
	}
	if err = file.Chmod(0o600); err == nil {
		_, err = file.ReadFromWithConcurrency(content, 0)
	}
	if err != nil {
		return err
	}
	return file.Close()
}
