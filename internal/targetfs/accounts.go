package targetfs

import (
	"fmt"
	"strconv"
	"strings"

	"cdist/internal/plan"
)

// Database names one of the two lists of accounts, as getent does.
type Database string

// The databases.
const (
	Users  Database = "passwd"
	Groups Database = "group"
)

type account struct {
	database Database
	name     string
}

type accountID struct {
	id     uint32
	exists bool
}

// ID returns the number of a user or group that is given by name or number.
func (fs *FS) ID(database Database, name string) (uint32, error) {
	if id, err := strconv.ParseUint(name, 10, 32); err == nil {
		return uint32(id), nil
	}
	if database == Users && name == "root" {
		return 0, nil
	}
	found, known := fs.accounts[account{database, name}]
	if !known {
		fs.wanted.account(account{database, name})
		return 0, plan.ErrUnexplored
	}
	if !found.exists {
		noun := map[Database]string{Users: "user", Groups: "group"}[database]
		return 0, &plan.MissingError{Err: fmt.Errorf("the %s %q does not exist on the target; declare it with __%s", noun, name, noun)}
	}
	return found.id, nil
}

// takeAccounts reads lines of the form name:password:number.
func (fs *FS) takeAccounts(database Database, text string) {
	for line := range strings.Lines(text) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 4)
		if len(fields) < 3 {
			continue
		}
		key := account{database, fields[0]}
		if id, err := strconv.ParseUint(fields[2], 10, 32); err == nil && !fs.accounts[key].exists {
			fs.accounts[key] = accountID{uint32(id), true}
		}
	}
}
