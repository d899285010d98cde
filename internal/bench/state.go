package bench

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// Verify reports the first way in which a host differs from what the site asks
// for. The host's "/" is at hostRoot on this machine.
func (r Reference) Verify(hostRoot string) error {
	top := hostRoot + r.Top()
	var allowed, settings, peers []string
	for _, unit := range upTo(r.Units) {
		if err := verifyUnit(top, unit); err != nil {
			return err
		}
		for _, n := range upTo(3) {
			allowed = append(allowed, fmt.Sprintf("allow 10.%d.0.%d", n, unit))
			settings = append(settings, fmt.Sprintf("key_%d_%d=%d", unit, n, n))
		}
		peers = append(peers, fmt.Sprintf("192.0.2.%d peer%d", octet(unit), unit))
	}
	if err := hasLines(top+"/allow", allowed); err != nil {
		return err
	}
	if err := hasLines(top+"/settings", settings); err != nil {
		return err
	}
	return hasLines(hostRoot+r.Root+"/etc/hosts", peers)
}

func verifyUnit(top string, unit int) error {
	dir, vhost := fmt.Sprintf("%s/u%d", top, unit), fmt.Sprintf("%s/site%d", top, unit)
	modes := map[string]os.FileMode{dir: os.ModeDir | 0o755, dir + "/private": os.ModeDir | 0o700, vhost + ".vhost": 0o644}
	contents := map[string]string{vhost + ".vhost": fmt.Sprintf("listen 80%d\n", unit), vhost + ".enabled": ""}
	for _, n := range upTo(8) {
		file := fmt.Sprintf("%s/f%d.conf", dir, n)
		modes[file], contents[file] = 0o640, fmt.Sprintf("unit = %d\nfile = %d\n", unit, n)
	}
	for path, want := range modes {
		info, err := os.Lstat(path)
		if err != nil {
			return err
		}
		if info.Mode() != want {
			return fmt.Errorf("%s has mode %v, want %v", path, info.Mode(), want)
		}
	}
	for path, want := range contents {
		got, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if string(got) != want {
			return fmt.Errorf("%s holds %q, want %q", path, got, want)
		}
	}
	for _, n := range upTo(2) {
		link, want := fmt.Sprintf("%s/l%d", dir, n), fmt.Sprintf("f%d.conf", n)
		got, err := os.Readlink(link)
		if err != nil {
			return err
		}
		if got != want {
			return fmt.Errorf("%s points to %s, want %s", link, got, want)
		}
	}
	return nil
}

// hasLines wants each line once, whatever its spacing and comment.
func hasLines(path string, wanted []string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	counts := map[string]int{}
	for line := range strings.Lines(string(content)) {
		line, _, _ = strings.Cut(line, "#")
		counts[strings.Join(strings.Fields(line), " ")]++
	}
	if i := slices.IndexFunc(wanted, func(line string) bool { return counts[line] != 1 }); i >= 0 {
		return fmt.Errorf("%s has the line %q %d times, want once", path, wanted[i], counts[wanted[i]])
	}
	return nil
}
