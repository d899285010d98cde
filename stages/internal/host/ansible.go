package host

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cdist/conf/secrets"
	"cdist/internal/mask"
	"cdist/remote"
)

// steerByInventory fills what the options leave open from Ansible's connection variables.
// One that would lead to another machine or account than cdist can reach is an error.
func (h *Host) steerByInventory(options remote.Options) (remote.Options, error) {
	v := &variableReader{host: h}
	switch connection := v.text("ansible_connection"); strings.TrimPrefix(connection, "ansible.builtin.") {
	case "local":
		h.address.Local = true
	case "", "ssh", "smart", "paramiko", "paramiko_ssh":
		options.Address = v.text("ansible_ssh_host", "ansible_host")
		if h.address.User == "" && options.User == "" {
			options.User = v.text("ansible_ssh_user", "ansible_user")
		}
		if h.address.Port == 0 && options.Port == 0 {
			options.Port = v.port()
		}
	default:
		v.refuse("ansible_connection", connection, "cdist connects only by ssh or local")
	}
	if options.Become == "" {
		options.Become = v.become()
	}
	return options, v.err
}

// variableReader keeps its first error.
type variableReader struct {
	host *Host
	err  error
}

func (r *variableReader) refuse(name, text, reason string) {
	r.err = cmp.Or(r.err, fmt.Errorf("%s is %q in the inventory, but %s", name, text, reason))
}

// text gives the first of the variables that is set.
func (r *variableReader) text(names ...string) string {
	for _, name := range names {
		if found, ok := r.host.Variables.Get(name); ok {
			plain, err := secrets.Reveal(found, []string{name}, r.host.Keys.In(r.host.Ctx).Value)
			if found.IsCiphertext() {
				mask.AddValue(plain)
			}
			if r.err = cmp.Or(r.err, err, found.RefuseJinja(name)); r.err == nil {
				return plain.Text()
			}
		}
	}
	return ""
}

func (r *variableReader) port() int {
	text := r.text("ansible_ssh_port", "ansible_port")
	number, err := strconv.ParseUint(text, 10, 16)
	if text != "" && err != nil {
		r.refuse("ansible_port", text, "it must be a port number")
	}
	return int(number)
}

func (r *variableReader) become() string {
	wanted := strings.ToLower(r.text("ansible_become"))
	if slices.Contains([]string{"", "false", "no", "n", "f", "off", "0"}, wanted) {
		return ""
	} else if !slices.Contains([]string{"true", "yes", "y", "t", "on", "1"}, wanted) {
		r.refuse("ansible_become", wanted, "it must be true or false")
	}
	if user := r.text("ansible_become_user"); user != "" && user != "root" {
		r.refuse("ansible_become_user", user, "cdist only becomes root; if that will do, add --become sudo")
	}
	method := cmp.Or(r.text("ansible_become_method"), "sudo")
	tool := method[strings.LastIndexByte(method, '.')+1:]
	if tool != "sudo" && tool != "doas" {
		r.refuse("ansible_become_method", method, "cdist has only sudo and doas; choose one with --become")
	}
	return tool
}
