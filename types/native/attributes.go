package native

import (
	"fmt"
	"strconv"
	"strings"

	"cdist/internal/plan"
	"cdist/internal/record"
	"cdist/internal/targetfs"
)

type accounts struct{ uid, gid uint32 }

// accounts looks up the owner and the group, where they are given and matter.
func (e *entry) accounts(fs *targetfs.FS) (ids accounts, err error) {
	var groupErr error
	if e.owner != "" && e.occupies() {
		ids.uid, err = fs.ID(targetfs.Users, e.owner)
	}
	if e.group != "" && e.occupies() {
		ids.gid, groupErr = fs.ID(targetfs.Groups, e.group)
	}
	return ids, weightier(err, groupErr)
}

// adjustment is what it takes to give a node the wanted owner and mode.
type adjustment struct {
	targetfs.Attributes
	// node is the result.
	node targetfs.Node
	// owner, group and mode say which of them differ.
	owner, group, mode bool
	differences        []record.Difference
}

// adjust compares the node at a place, or else a new one of the kind.
func (e *entry) adjust(fs *targetfs.FS, place targetfs.Place, kind targetfs.Kind) (adjustment, error) {
	have, isNew := *place.Node, place.Node.Kind != kind
	if isNew {
		if have = fs.NewNode(kind, place.Parent); kind == targetfs.File {
			have.Mode = e.defaultMode
		}
	}
	a := adjustment{node: have}
	ids, err := e.accounts(fs)
	if err != nil {
		return a, err
	}
	differ := func(property, old, wanted string) {
		if !isNew {
			a.differences = append(a.differences, difference(property, old, wanted))
		}
	}
	if a.owner = e.owner != "" && ids.uid != have.UID; a.owner {
		a.node.UID, a.Owner = ids.uid, decimal(ids.uid)
		differ("owner", decimal(have.UID), e.owner)
	}
	if a.group = e.group != "" && (ids.gid != have.GID || isNew && !fs.GroupIsCertain(place.Parent)); a.group {
		a.node.GID, a.Owner = ids.gid, a.Owner+":"+decimal(ids.gid)
		differ("group", decimal(have.GID), e.group)
	}
	if a.node.Mode, err = applyMode(e.mode, have.Mode, kind == targetfs.Directory, fs.Umask()); err != nil {
		return a, err
	}
	if a.mode = a.node.Mode != have.Mode; a.mode {
		differ("mode", octal(have.Mode), octal(a.node.Mode))
	}
	const setID = targetfs.SetUID | targetfs.SetGID
	if a.mode || isNew && (kind == targetfs.File || e.mode != "") || e.mode != "" && a.Owner != "" && a.node.Mode&setID != 0 {
		a.Mode = octal(a.node.Mode)
	}
	if kind == targetfs.Directory && have.Mode&setID&^a.node.Mode != 0 {
		// GNU chmod keeps these bits of a directory unless the mode has five digits.
		a.Mode = "0" + a.Mode
	}
	return a, nil
}

// report adds cdist's messages: for what differs, or for all that is given. The
// flag is what cdist puts between the verb and the value.
func (a adjustment) report(e *entry, outcome *plan.Outcome, all bool, flag string) {
	for _, part := range []struct {
		verb, value string
		differs     bool
	}{{"chgrp", e.group, a.group}, {"chown", e.owner, a.owner}, {"chmod", e.mode, a.mode}} {
		if part.value != "" && (all || part.differs) {
			outcome.Messages = append(outcome.Messages, fmt.Sprintf("%s %s'%s'", part.verb, flag, part.value))
			if !all {
				outcome.Actions = append(outcome.Actions, part.verb)
			}
		}
	}
	outcome.Differences = append(outcome.Differences, a.differences...)
}

func decimal(id uint32) string { return strconv.FormatUint(uint64(id), 10) }

func octal(mode uint32) string { return fmt.Sprintf("%04o", mode) }

// applyMode gives the mode that chmod would leave. Empty text changes nothing.
func applyMode(text string, mode uint32, isDirectory bool, umask uint32) (uint32, error) {
	if text == "" {
		return mode, nil
	}
	if bits, err := strconv.ParseUint(text, 8, 12); err == nil {
		return uint32(bits), nil
	}
	for clause := range strings.SplitSeq(text, ",") {
		actions := strings.TrimLeft(clause, "ugoa")
		var who uint32
		for _, letter := range clause[:len(clause)-len(actions)] {
			who |= map[rune]uint32{'u': 0o4700, 'g': 0o2070, 'o': 0o1007, 'a': 0o7777}[letter]
		}
		reach := who
		if who == 0 {
			who, reach = 0o7777, 0o7777&^umask
		}
		for first := true; first || actions != ""; first = false {
			if actions == "" || !strings.Contains("+-=", actions[:1]) {
				return 0, fmt.Errorf("%q is not a mode; write one such as 0644 or u=rw,go=r", text)
			}
			rest := strings.TrimLeft(actions[1:], "rwxXstugo")
			bits := permissionBits(actions[1:len(actions)-len(rest)], mode, isDirectory) & reach
			switch actions[0] {
			case '+':
				mode |= bits
			case '-':
				mode &^= bits
			case '=':
				mode = mode&^who | bits
			}
			actions = rest
		}
	}
	return mode, nil
}

func permissionBits(letters string, mode uint32, isDirectory bool) (bits uint32) {
	for _, letter := range letters {
		switch letter {
		case 'X':
			if isDirectory || mode&0o111 != 0 {
				bits |= 0o111
			}
		case 'u', 'g', 'o':
			bits |= (mode >> (3 * strings.IndexRune("ogu", letter)) & 7) * 0o111
		default:
			bits |= map[rune]uint32{'r': 0o444, 'w': 0o222, 'x': 0o111, 's': 0o6000, 't': 0o1000}[letter]
		}
	}
	return bits
}

func difference(property, old, wanted string) record.Difference {
	return record.Difference{Property: property, Old: []string{old}, New: []string{wanted}}
}
