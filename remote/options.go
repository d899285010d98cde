package remote

import (
	"fmt"
	"strings"
	"time"

	"cdist/internal/shell"
	"cdist/remote/internal/sshconfig"
)

// Options say how to reach a target. The zero value is SSH as the user has
// configured it.
type Options struct {
	User      string // applies where the Target has none
	Port      int    // applies where the Target has none
	Become    string // "", "sudo" or "doas"
	AcceptNew bool   // record the key of an unknown host instead of refusing it
	Family    int    // 4 or 6 restricts the address family

	// Timeout bounds connecting and each Command. With zero, connecting has a
	// default limit and commands have none.
	Timeout time.Duration

	// RemoteExec and RemoteCopy replace SSH with commands that work like ssh and
	// scp. They are split at white space, and get Env (NAME=value) in addition
	// to this process's environment.
	RemoteExec, RemoteCopy string
	Env                    []string

	Shell string // the shell on the target; default /bin/sh
}

const defaultConnectTimeout = sshconfig.DefaultConnectTimeout

func (o Options) check() error {
	switch {
	case o.Become != "" && o.Become != "sudo" && o.Become != "doas":
		return fmt.Errorf("--become takes sudo or doas, not %q", o.Become)
	case o.Port < 0 || o.Port > 65535:
		return fmt.Errorf("port %d is not between 1 and 65535", o.Port)
	case o.User != "":
		return checkUser(o.User)
	}
	return nil
}

func (o Options) shellCommand() string {
	if words := strings.Fields(o.Shell); len(words) > 0 {
		return shell.Join(words...)
	}
	return "/bin/sh"
}
