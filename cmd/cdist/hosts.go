package main

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"cdist/conf/inventory"
	"cdist/internal/suggest"
	"cdist/remote"
	"cdist/stages"
)

// listedNames returns the words, and then the entries of the files of -f.
func listedNames(c *call, words []string) ([]inventory.Line, error) {
	var lines []inventory.Line
	for _, argument := range words {
		lines = append(lines, inventory.Line{Text: argument})
	}
	for _, path := range c.StringSlice("file") {
		entries, err := readList(c, path)
		if err != nil {
			return nil, err
		}
		lines = append(lines, entries...)
	}
	return lines, nil
}

func readList(c *call, path string) ([]inventory.Line, error) {
	if path == "-" {
		return inventory.ReadList("stdin", c.App.Reader)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the list: %w", err)
	}
	defer file.Close()
	return inventory.ReadList(path, file)
}

func texts(lines []inventory.Line) []string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = line.Text
	}
	return texts
}

// hostNames checks every name, so that a bad one stops the run before any host
// is touched, and drops repeats.
func hostNames(lines []inventory.Line) ([]string, error) {
	var names []string
	seen := map[string]bool{}
	for _, line := range lines {
		if _, err := remote.ParseTarget(line.Text); err != nil && line.Origin == "" {
			return nil, usageError{err}
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", line.Origin, err)
		}
		if !seen[line.Text] {
			names = append(names, line.Text)
		}
		seen[line.Text] = true
	}
	return names, nil
}

// selectHosts returns the hosts that the words, -f, -t and -A name.
func selectHosts(c *call, words []string, store *inventory.Inventory, warn func(string)) ([]string, error) {
	lines, err := listedNames(c, words)
	switch {
	case err != nil:
		return nil, err
	case !c.Bool("tag") && !c.Bool("all-tagged"):
		return hostNames(lines)
	}
	hosts, err := store.Hosts()
	if err != nil {
		return nil, err
	}
	if !c.Bool("all-tagged") {
		hosts = withTags(hosts, texts(lines), c.Bool("all"), warn)
	}
	return entryNames(hosts), nil
}

// withTags keeps the hosts that have any of the tags, or all of them.
func withTags(hosts []inventory.Host, tags []string, all bool, warn func(string)) []inventory.Host {
	for _, host := range hosts {
		if len(tags) > 0 && !host.Matches(tags, all) {
			warnOfJoinedTags(host, tags, warn)
		}
	}
	known := tagsOf(hosts)
	for _, tag := range tags {
		if slices.Contains(known, tag) {
			continue
		}
		message := fmt.Sprintf("no host has the tag %q", tag)
		if tag == "all" {
			message += "; -A selects all hosts"
		} else if closest, found := suggest.Closest(tag, known); found {
			message += "; did you mean " + closest + "?"
		}
		warn(message)
	}
	return slices.DeleteFunc(hosts, func(host inventory.Host) bool { return len(tags) == 0 || !host.Matches(tags, all) })
}

// warnOfTagsAsHosts points out a failed host that is no entry of the inventory, but a tag.
func warnOfTagsAsHosts(store *inventory.Inventory, failed []string, warn func(string)) {
	hosts, _ := store.Hosts() // This is only a hint.
	tags, entries := tagsOf(hosts), entryNames(hosts)
	for _, name := range failed {
		if slices.Contains(tags, name) && !slices.Contains(entries, name) {
			warn(name + " was taken for a host, but is a tag in the inventory; to run its hosts, add -t")
		}
	}
}

// tagsOf returns the tags that occur, sorted.
func tagsOf(hosts []inventory.Host) (tags []string) {
	for _, host := range hosts {
		tags = append(tags, host.Tags...)
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}

// warnOfJoinedTags points out a tag that looks like several, if one of these is
// wanted or wanted is nil. It cannot be split, since a tag may hold spaces.
func warnOfJoinedTags(host inventory.Host, wanted []string, warn func(string)) {
	for _, tag := range host.Tags {
		words := strings.FieldsFunc(tag, func(r rune) bool { return r == ';' || unicode.IsSpace(r) })
		if len(words) > 1 && tag[0] != '#' && (wanted == nil || inventory.Host{Tags: words}.Matches(wanted, false)) {
			warn(fmt.Sprintf("in the inventory, %s has the one tag %q; if several are meant, write one tag per line, without comments", host.Name, tag))
		}
	}
}

func entryNames(hosts []inventory.Host) []string {
	names := make([]string, len(hosts))
	for i, host := range hosts {
		names[i] = host.Name
	}
	return names
}

// lookUpHosts pairs each host with its tags and variables from the inventory.
func lookUpHosts(store *inventory.Inventory, names []string, warn func(string)) ([]stages.Host, error) {
	hosts := make([]stages.Host, len(names))
	for i, name := range names {
		entry, err := store.Find(name)
		if err != nil {
			return nil, err
		}
		warnOfJoinedTags(entry, nil, warn)
		hosts[i] = stages.Host{Name: name, Tags: entry.Tags, Variables: entry.Variables}
	}
	return hosts, nil
}

// shard is the index-th of count slices of a fleet, counted from 1.
type shard struct{ index, count uint64 }

func parseShard(text string) (shard, error) {
	left, right, _ := strings.Cut(text, "/")
	index, indexErr := strconv.ParseUint(left, 10, 32)
	count, countErr := strconv.ParseUint(right, 10, 32)
	if indexErr != nil || countErr != nil || index < 1 || index > count {
		return shard{}, usagef("--shard is %q, but must be I/N with I from 1 to N, such as 2/8", text)
	}
	return shard{index, count}, nil
}

// holds decides by the host's bare name alone, so that controllers agree whatever
// their lists' order or length. The formula is documented and must not change.
func (s shard) holds(host string) bool {
	if target, err := remote.ParseTarget(host); err == nil {
		host = target.Host
	}
	digest := sha256.Sum256([]byte(strings.ToLower(host)))
	return uint64(binary.BigEndian.Uint32(digest[:]))%s.count == s.index-1
}
