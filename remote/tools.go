package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"cdist/internal/shell"
	"cdist/remote/internal/scp"
)

// toolFailure is the status of ssh itself failing, as opposed to its command.
const toolFailure = 255

// ExecTool is the body of $__remote_exec, called as ssh is: [options] host
// word... It reaches only this session's target, whose connection settings are
// fixed, so all options but -n are ignored.
func (s *Session) ExecTool(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	const valued = "BbcDEeFIiJLlmOoPpQRSWw"
	flags, args := splitFlags(args, valued)
	status, err := 0, errors.New("usage: $__remote_exec HOST [COMMAND...]")
	if len(args) > 0 {
		err = s.checkToolHost(args[0])
	}
	if err == nil {
		more, words := splitFlags(args[1:], valued)
		if strings.Contains(flags+more, "n") {
			stdin = nil
		}
		status, err = s.Exec(ctx, strings.Join(words, " "), stdin, stdout, stderr)
	}
	if err != nil {
		fmt.Fprintf(stderr, "cdist: remote exec: %v\n", err)
		return toolFailure
	}
	return status
}

// splitFlags returns the letters of leading getopt options, and the operands.
func splitFlags(args []string, valued string) (letters string, operands []string) {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		group := args[0][1:]
		args = args[1:]
		if group == "-" {
			break
		}
		if at := strings.IndexAny(group, valued); at >= 0 {
			if at == len(group)-1 && len(args) > 0 {
				args = args[1:]
			}
			group = group[:at]
		}
		letters += group
	}
	return letters, args
}

// checkToolHost keeps a command meant for another host from running on this one.
func (s *Session) checkToolHost(name string) error {
	named, err := ParseTarget(name)
	if err != nil {
		return err
	}
	if strings.EqualFold(named.Host, s.target.Host) {
		return nil
	}
	for _, variable := range s.options.Env {
		key, value, _ := strings.Cut(variable, "=")
		if (key == "__target_hostname" || key == "__target_fqdn") && strings.EqualFold(named.Host, value) {
			return nil
		}
	}
	return fmt.Errorf("this command reaches only %s, not %s; use \"$__target_host\", or ssh for another host", s.target.Host, name)
}

// CopyTool is the body of $__remote_copy, called as scp is: [-r] [-p] source...
// destination, with host: before either side. Relative local paths start at
// dir. Symbolic links are followed.
func (s *Session) CopyTool(ctx context.Context, dir string, args []string, stderr io.Writer) int {
	flags, operands := splitFlags(args, "cDFiJloPSX")
	c := scp.Copier{
		Dir: dir, Recursive: strings.Contains(flags, "r"), Preserve: strings.Contains(flags, "p"),
		Host: s.target.Host, CheckHost: s.checkToolHost, Exec: s.execChecked, Output: s.output,
		Shell: s.options.shellCommand(), WriteCode: writeFileCode, Functions: shell.PrintFunctions + writeScript,
	}
	if err := c.Run(ctx, operands); err != nil {
		fmt.Fprintf(stderr, "cdist: remote copy: %v\n", s.named(err))
		return 1
	}
	return 0
}

// output gives what code prints, up to the limit for a Command.
func (s *Session) output(ctx context.Context, code string) (string, error) {
	output := &limitedBuffer{limit: defaultOutputLimit, total: new(atomic.Int64)}
	err := s.execChecked(ctx, code, nil, output)
	return output.data.String(), err
}
