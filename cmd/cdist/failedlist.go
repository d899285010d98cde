package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/internal/atomicfile"
	"cdist/internal/report"
)

func (s *selection) recordFailures(results []report.Host, printer report.Printer) {
	names := unfinished(results)
	if err := s.failedList().write(append(s.leftOver, names...)); err != nil {
		printer.Log("", report.Warning, "cannot keep the list for --retry-failed: "+err.Error())
	} else if len(names) > 0 && len(names) < len(results) {
		printer.Log("", report.Warning, fmt.Sprintf("%d of %d hosts did not finish; add --retry-failed to run only those", len(names), len(results)))
	}
}

// failedListHeader is a comment, so that the list is also a file for -f.
const failedListHeader = "# cdist failed hosts, format 1"

// failedList is the path of the hosts that a site's last real run left
// unfinished. Each command, site and shard has its own, so that a retry never applies one
// site to another's hosts, and shards that run side by side lose no entries.
type failedList string

func (s *selection) failedList() failedList {
	site := sha256.New()
	if command := s.Command.Name; command != "config" {
		fmt.Fprintf(site, "%s\x00", command)
	}
	for _, path := range append(slices.Clone(s.settings.ConfDirs), s.settings.InitialManifest) {
		if absolute, err := filepath.Abs(path); err == nil && path != "" && path != "-" {
			path = absolute
		}
		fmt.Fprintf(site, "%s\x00", path)
	}
	return failedList(filepath.Join(stateDir(s.settings), "failed", fmt.Sprintf("%x-%d-of-%d", site.Sum(nil)[:6], s.slice.index, s.slice.count)))
}

func (l failedList) read() ([]string, error) {
	content, err := os.ReadFile(string(l))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	header, hosts, _ := strings.Cut(string(content), "\n")
	if strings.TrimSpace(header) != failedListHeader {
		return nil, fmt.Errorf("%s does not start with %q; use the cdist that wrote it, or remove it", l, failedListHeader)
	}
	return strings.Fields(hosts), nil
}

// write replaces the list. An empty list is no file.
func (l failedList) write(hosts []string) error {
	path := string(l)
	if len(hosts) == 0 {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, []byte(failedListHeader+"\n"+strings.Join(hosts, "\n")+"\n"), 0o600)
}

// unfinished lists the hosts that failed, were interrupted or never started.
func unfinished(results []report.Host) []string {
	var names []string
	for _, host := range results {
		if outcome := host.Outcome(); outcome != report.HostChanged && outcome != report.HostUnchanged {
			names = append(names, host.Name)
		}
	}
	return names
}
