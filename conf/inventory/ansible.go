package inventory

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"cdist/internal/report"
	"cdist/internal/stat"
	"cdist/internal/textfile"
	"cdist/internal/value"
)

// IsAnsible tells Ansible's inventories from a store of ours, which may be missing as yet.
func IsAnsible(path string) bool {
	hasItsEnding := func(name string) bool {
		return slices.Contains([]string{".ini", ".yml", ".yaml", ".json"}, strings.ToLower(filepath.Ext(name)))
	}
	info, err := os.Stat(path)
	if err != nil {
		return hasItsEnding(path)
	} else if !info.IsDir() || hasVariableDirs(path) {
		return true
	}
	entries, _ := os.ReadDir(path) // Reading the store reports that.
	if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !e.IsDir() && e.Name()[0] != '.' && hasItsEnding(e.Name()) }) {
		return true
	}
	hosts, _ := textfile.Read(filepath.Join(path, "hosts"))
	return bytes.HasPrefix(hosts, []byte("[")) || bytes.Contains(hosts, []byte("\n["))
}

func hasVariableDirs(dir string) bool {
	return stat.IsDir(filepath.Join(dir, "group_vars")) || stat.IsDir(filepath.Join(dir, "host_vars"))
}

// readAnsible takes JSON from a file or a program itself, and leaves all else to Ansible.
func readAnsible(path string) (map[string]Host, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("cannot open the inventory: %w", err)
	} else if info.IsDir() {
		return readThroughAnsible(path)
	}
	content, err := textfile.Read(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot open the inventory: %w", err)
	case len(bytes.TrimSpace(content)) == 0:
		return nil, fmt.Errorf("the inventory %s is empty; check the program that wrote it", path)
	case bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")) || strings.EqualFold(filepath.Ext(path), ".json"):
		list, err := value.ParseJSON(path, content)
		if err != nil {
			return nil, err
		} else if isList(list) {
			return hostsOf(path, list, nil)
		}
	// Only Ansible knows how the files in those directories rank.
	case info.Mode()&0o111 != 0 && !hasVariableDirs(filepath.Dir(path)):
		if hosts, err := readProgram(path); !errors.Is(err, syscall.ENOEXEC) {
			return hosts, err
		}
	}
	return readThroughAnsible(path)
}

// isList tells the output of --list from a YAML inventory that is spelt as JSON.
func isList(list value.Value) bool {
	return list.Kind() == value.Mapping && !slices.ContainsFunc(list.Pairs(), func(group value.Pair) bool {
		return member(group.Value, "hosts").Kind() == value.Mapping || member(group.Value, "children").Kind() == value.Mapping
	})
}

func readProgram(path string) (map[string]Host, error) {
	program, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	list, err := askProgram(path, exec.Command(program, "--list"))
	if err != nil {
		return nil, err
	}
	return hostsOf(path, list, func(host string) (value.Value, error) {
		return askProgram(path, exec.Command(program, "--host", host))
	})
}

func readThroughAnsible(path string) (map[string]Host, error) {
	command := exec.Command("ansible-inventory", "--inventory="+path, "--list")
	// Otherwise it passes over what it cannot read, and exits 0.
	command.Env = append(os.Environ(), "ANSIBLE_INVENTORY_UNPARSED_FAILED=true", "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=true", "ANSIBLE_VERBOSITY=0")
	list, err := askProgram(path, command)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, &report.Failure{
			Message: fmt.Sprintf("the inventory %s can only be read through ansible-inventory, which is not on the PATH", path),
			Hint:    fmt.Sprintf("install ansible-core; or where it is installed, run `ansible-inventory -i %s --list >hosts.json`, and use -I hosts.json", path),
		}
	} else if err != nil {
		return nil, err
	}
	return hostsOf(path, list, nil)
}

func askProgram(path string, command *exec.Cmd) (value.Value, error) {
	var stderr strings.Builder
	command.Stderr = &stderr
	output, err := command.Output()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		return value.Value{}, fmt.Errorf("cannot run the inventory %s: %w", path, err)
	}
	var answer value.Value
	if err == nil {
		answer, err = value.ParseJSON("its output", output)
	}
	if err == nil && answer.Kind() != value.Mapping {
		err = fmt.Errorf("its output is %s, not a JSON map", answer.Kind())
	}
	if err != nil {
		return answer, &report.Failure{
			Message: fmt.Sprintf("cannot read the inventory %s: %s: %v", path, strings.Join(command.Args, " "), err), Stderr: stderr.String(),
		}
	}
	return answer, nil
}
