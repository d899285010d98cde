package targetfs

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"cdist/internal/plan"
)

// mostShortcutContent keeps an interrupt from waiting, as maxArguments does for small files.
const mostShortcutContent = 64 << 20

// shortcut does simple steps in one directory. All that is new, whole subtrees
// included, is built in one private directory there, and then renamed into place.
type shortcut struct {
	fs      *FS
	dir     string
	members []*member
	byPath  map[string]*member
	// tops are the members directly in dir.
	tops               []*member
	arguments, content int64
}

type member struct {
	*simple
	// name is the path from the shortcut's directory.
	name string
	// top is the entry of that directory which it is, or lies in.
	top *member
	// A top has its index in tops, and the number of the command that commits it.
	index, command int
}

func (c *simple) NewShortcut() plan.Shortcut {
	sc := &shortcut{fs: c.fs, dir: c.old.ParentPath, byPath: map[string]*member{}}
	sc.Add(c, nil, true)
	return sc
}

func (sc *shortcut) Add(step plan.Simple, after []plan.Simple, sameOwner bool) bool {
	c := step.(*simple)
	if sc.byPath[c.old.Path] != nil || sc.arguments > maxArguments || sc.content > mostShortcutContent {
		return false
	}
	// After a failure nobody knows which owners and modes have been set, so those keep to themselves.
	if len(sc.tops) > 0 && (c.action == adjust || sc.tops[0].action == adjust) && (c.action != sc.tops[0].action || !sameOwner) {
		return false
	}
	m := &member{simple: c, name: strings.TrimPrefix(strings.TrimPrefix(c.old.Path, sc.dir), "/"), index: len(sc.tops)}
	// A command goes on after a failure, so it must not hold both a step and what that needs.
	mustWait := func(earlier plan.Simple) bool {
		top := sc.byPath[earlier.(*simple).old.Path].top
		return top != m.top && top.command >= m.top.command
	}
	switch parent := sc.byPath[c.old.ParentPath]; {
	case c.old.ParentPath == sc.dir:
		if m.top = m; len(sc.tops) > 0 {
			last := sc.tops[len(sc.tops)-1]
			if m.command = last.command; (last.action == remove) != (c.action == remove) || slices.ContainsFunc(after, mustWait) {
				m.command++
			}
		}
		sc.tops = append(sc.tops, m)
	case parent == nil || parent.action != makeDirectory:
		return false
	default:
		if m.top = parent.top; slices.ContainsFunc(after, mustWait) {
			return false
		}
	}
	sc.members, sc.byPath[c.old.Path] = append(sc.members, m), m
	const perWord = 16
	length := len(m.name)
	if c.needsBackup() {
		length = max(length, len(path.Join(sc.fs.stateDir, "bucket", BucketKey(""))))
	}
	sc.arguments, sc.content = sc.arguments+int64(length+perWord), sc.content+c.write.Content.Size()+c.old.Node.Size
	return true
}

// Done reads what cdist_tell_gone has printed.
func (sc *shortcut) Done(step plan.Simple, output []byte) bool {
	const mark = "\ncdist-gone "
	at := bytes.LastIndex(output, []byte(mark))
	digit := at + len(mark) + sc.byPath[step.(*simple).old.Path].top.index
	return at >= 0 && digit < len(output) && output[digit] == '1'
}
