package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"cdist/cmd/cdist/internal/secret"
	"cdist/conf"
	"cdist/conf/secrets"
	"cdist/internal/prompt"
	"cdist/internal/stat"
	"cdist/internal/value"
)

func secretCommand() *cli.Command {
	command := func(name, usage, args string, least, most int, action func(*call, secret.Site) error) *cli.Command {
		return &cli.Command{Name: name, Usage: usage, ArgsUsage: args, Flags: siteFlags(), Action: withArgs(least, most, withSecrets(action))}
	}
	return &cli.Command{
		Name: "secret", Usage: "Keep secrets encrypted in the site",
		Subcommands: []*cli.Command{
			command("set", "Encrypt a value into a data file", "FILE KEY", 2, -1, setSecret),
			command("get", "Print a decrypted value, or a whole file", "FILE [KEY]", 1, 2, getSecret),
			command("edit", "Edit a file with its secrets decrypted", "FILE", 1, 1, editSecrets),
			command("encrypt", "Encrypt a whole file into FILE.age", "FILE", 1, 1, encryptFile),
			command("rekey", "Encrypt all secrets anew, after a change of recipients", "[PATH...]", 0, -1, rekeySecrets),
		},
	}
}

func withSecrets(action func(*call, secret.Site) error) cli.ActionFunc {
	return withCall(func(c *call) error {
		// With another site's recipients, the wrong people could read the secret.
		for _, dir := range c.StringSlice("conf-dir") {
			if !stat.IsDir(dir) {
				return fmt.Errorf("the conf dir %q is not a directory", dir)
			}
		}
		site, err := conf.Open(conf.Search{Dirs: c.settings.ConfDirs, Home: c.settings.Home})
		if err != nil {
			return err
		}
		// An interrupt ends a question and restores the terminal, but never a replacement of files.
		ctx, stop := signal.NotifyContext(c.ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		c.ctx = ctx
		err = action(c, secret.Site{Dirs: site.OwnDirs(), Keys: secrets.NewKeyring(prompt.New()).In(ctx)})
		if errors.Is(err, secret.ErrUnchanged) {
			fmt.Fprintln(c.App.ErrWriter, "Nothing has changed. To encrypt for other recipients, run 'cdist secret rekey'.")
			return nil
		}
		return err
	})
}

func setSecret(c *call, site secret.Site) error {
	if c.NArg() > 2 {
		return usagef("the value is no argument, since others could see that; type it when asked, or give it on stdin")
	}
	key, err := value.SplitKey(c.Args().Get(1))
	if err != nil {
		return usageError{err}
	}
	return site.Set(c.Args().First(), key, func() (string, error) {
		text, err := readSecret(c)
		if err == nil && text == "" {
			err = errors.New("the value is empty, so nothing was stored")
		}
		return text, err
	})
}

// readSecret drops the end of a single line, as echo writes it. Several lines are a file, and stay whole.
func readSecret(c *call) (string, error) {
	if !isTerminal(c.App.Reader) {
		content, err := readUntilDone(c.ctx, c.App.Reader)
		if line, rest, found := strings.Cut(string(content), "\n"); found && rest == "" {
			return strings.TrimSuffix(line, "\r"), err
		}
		return string(content), err
	}
	text, err := prompt.Terminal(c.ctx, "Value of "+c.Args().Get(1)+": ")
	if err != nil || text == "" {
		return "", err
	}
	again, err := prompt.Terminal(c.ctx, "The same again: ")
	if err == nil && again != text {
		err = errors.New("the two differ, so nothing was stored; give a value of several lines on stdin")
	}
	return text, err
}

func readUntilDone(ctx context.Context, r io.Reader) ([]byte, error) {
	var content bytes.Buffer
	done := make(chan error, 1)
	go func() {
		_, err := content.ReadFrom(r)
		done <- err
	}()
	select {
	case err := <-done:
		// The interrupt may have ended the writer first.
		return content.Bytes(), cmp.Or(err, context.Cause(ctx))
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func getSecret(c *call, site secret.Site) error {
	if c.NArg() == 1 {
		text, err := site.Decrypt(c.Args().First())
		if err == nil {
			_, err = io.WriteString(terminalSafe(c.App.Writer), text)
		}
		return err
	}
	key, err := value.SplitKey(c.Args().Get(1))
	if err != nil {
		return usageError{err}
	}
	v, err := site.Get(c.Args().First(), key)
	if err != nil {
		return err
	}
	text := v.Text()
	if v.Kind() != value.Scalar {
		text = string(v.JSON())
	}
	// This undoes readSecret.
	if !strings.Contains(text, "\n") {
		text += "\n"
	}
	_, err = io.WriteString(terminalSafe(c.App.Writer), text)
	return err
}

func editSecrets(c *call, site secret.Site) error {
	return site.Edit(c.Args().First(), secret.Editor{
		Command: cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi"),
		Stdin:   c.App.Reader, Stdout: c.App.Writer, Stderr: c.App.ErrWriter,
		Again: func(ctx context.Context, mistake error) bool {
			if !isTerminal(c.App.Reader) {
				return false
			}
			_, err := prompt.Terminal(ctx, mistake.Error()+"\nPress Enter to correct it, or Ctrl-C to drop your changes. ")
			return err == nil
		},
	})
}

func encryptFile(c *call, site secret.Site) error {
	written, err := site.Encrypt(c.Args().First())
	if err == nil || errors.Is(err, secret.ErrUnchanged) {
		fmt.Fprintf(c.App.ErrWriter, "%s holds it encrypted. %s is still in the clear: remove it before you commit.\n", written, c.Args().First())
	}
	return err
}

func rekeySecrets(c *call, site secret.Site) error {
	paths := c.Args().Slice()
	switch {
	case len(paths) > 0:
	case c.IsSet("conf-dir"):
		paths = c.StringSlice("conf-dir")
	case inSite() || stat.Present("hiera.yaml") || stat.Present(secrets.RecipientsName):
		paths = []string{"."}
	default:
		if paths = slices.DeleteFunc(slices.Clone(site.Dirs), func(dir string) bool { return !holdsConfiguration(dir) }); len(paths) == 0 {
			return errors.New("found no site to rekey; name its directory")
		}
	}
	done, err := site.Rekey(c.ctx, paths)
	if err != nil {
		return err
	}
	for _, file := range done {
		fmt.Fprintf(c.App.Writer, "%s: %d encrypted for %s\n", file.Path, file.Secrets, file.Recipients)
	}
	if len(done) == 0 {
		fmt.Fprintf(c.App.ErrWriter, "Found no secrets in %s.\n", strings.Join(paths, ", "))
	}
	return nil
}
