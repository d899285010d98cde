package remote

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/crypto/ssh"

	"cdist/internal/prompt"
)

// keysBeforePassword leaves the password a try on a server with MaxAuthTries 3,
// however full the agent is. The other keys follow it.
const keysBeforePassword = 2

// passwordMethod returns the way to send the password, or nil if it is not to be
// sent now. A server gets it once, since repeated failures lock an account.
func (l *login) passwordMethod() ssh.AuthMethod {
	switch {
	case !l.endpoint.SendsPassword || l.triedPassword:
		return nil
	case slices.Contains(l.methods, "password"):
		l.triedPassword = true
		return ssh.PasswordCallback(l.password)
	case slices.Contains(l.methods, "keyboard-interactive"):
		l.triedPassword = true
		return ssh.KeyboardInteractive(l.answer)
	}
	return nil
}

func (l *login) password() (string, error) {
	defer l.clock.pause()()
	password, err := l.prompts.Once(l.ctx, "SSH password on the targets: ", prompt.SSHHelper(), nil)
	if err != nil {
		l.passwordErr = fmt.Errorf("--ask-pass needs the password, but %w; run from a terminal, or set SSH_ASKPASS", err)
	}
	l.sentPassword = err == nil
	return password, err
}

// answer takes the server's first hidden question for the one about the password.
// Servers also send rounds without a question.
func (l *login) answer(_, _ string, questions []string, echoes []bool) ([]string, error) {
	if len(questions) == 0 {
		return nil, nil
	}
	if len(questions) > 1 || echoes[0] || l.sentPassword {
		l.passwordErr = fmt.Errorf("the server asks %q, and cdist answers only with the password\n"+
			"if that has expired, change it with ssh; for a second factor, use --remote-exec ssh", questions)
		return nil, l.passwordErr
	}
	password, err := l.password()
	return []string{password}, err
}

// passwordAdvice says what became of the password in a login that has failed.
func (l *login) passwordAdvice() error {
	switch {
	case l.passwordErr != nil:
		return l.passwordErr
	case l.sentPassword:
		return errors.New("the password did not log in; check it and the user, and for root the server's PermitRootLogin")
	case l.endpoint.SendsPassword:
		return errors.New("the server takes no password; see PasswordAuthentication in its sshd_config")
	case !slices.Contains(l.methods, "password") && !slices.Contains(l.methods, "keyboard-interactive"):
		return nil
	}
	return errors.New("to log in with a password, add --ask-pass; a jump host needs a key")
}
