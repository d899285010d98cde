package targetfs

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"cdist/internal/plan"
	"cdist/internal/shell"
	"cdist/internal/writepath"
)

var shortcutLibrary = sync.OnceValue(writepath.ForShortcuts)

// mostSingleLinks is the number of processes that cost about as much as an upload.
const mostSingleLinks = 20

// shortcutScript builds a shortcut's code. Staged entries are named from ".", and
// those that they replace from up.
type shortcutScript struct {
	*Script
	up     string
	author func(plan.Simple) string
}

// Render follows the write path as the single steps do, with one process for each
// stage and each distinct owner or mode instead of several for each entry.
func (sc *shortcut) Render(notes string, author func(plan.Simple) string) (plan.Code, error) {
	s := shortcutScript{sc.fs.NewScript(), "./", author}
	s.text.WriteString("cdist_path=" + shell.Quote(sc.dir) + "\ncdist_cd \"$cdist_path\" || exit\n")
	if sc.tops[0].action == adjust {
		s.expectKinds(sc.tops)
		s.noteAll(sc.members, "")
		s.text.WriteString(notes)
		s.setAttributes(sc.tops)
	} else if err := s.change(sc, notes); err != nil {
		return plan.Code{}, err
	}
	code := s.Code()
	code.Library = shortcutLibrary()
	return code, nil
}

func (s shortcutScript) change(sc *shortcut, notes string) error {
	files := where(sc.members, does(writeFile))
	if len(where(sc.tops, does(remove))) < len(sc.tops) {
		s.up = "../"
		s.call("cdist_stage_all", s.stagedIn(sc.dir))
		s.call("umask", fmt.Sprintf("%03o", s.fs.system.umask))
		s.makeDirectories(where(sc.members, does(makeDirectory)))
		if err := s.makeEntries(files, where(sc.members, does(makeLink))); err != nil {
			return err
		}
	}
	oldFiles := where(sc.tops, func(m *member) bool { return m.old.Node.Kind == File })
	s.takeOver(oldFiles)
	s.setAttributes(files)
	backups := s.fs.newEntryID()
	s.backUp(sc.dir, backups, where(oldFiles, (*member).needsBackup))

	// The checks come last, since all of the above took time.
	s.expectKinds(sc.tops)
	read := where(oldFiles, func(m *member) bool { return m.old.Digest != "" })
	s.each(s.up, read, "cdist_expect_digests", s.fs.system.summer, list(read, func(m *member) string { return m.old.Digest }))
	s.noteAll(sc.members, backups)
	s.text.WriteString(notes)
	s.commit(sc.tops)
	return nil
}

func (s shortcutScript) expectKinds(tops []*member) {
	for _, alike := range groups(tops, func(m *member) Kind { return m.old.Node.Kind }) {
		s.each(s.up, alike, "cdist_expect_kinds", alike[0].old.Node.Kind.String())
	}
}

// makeDirectories goes level by level, since entries inherit from their directory.
func (s shortcutScript) makeDirectories(dirs []*member) {
	for _, level := range groups(dirs, func(m *member) int { return strings.Count(m.name, "/") }) {
		for _, alike := range groups(level, func(m *member) string { return m.text }) {
			if mode := alike[0].text; mode != "" {
				s.each("./", alike, "mkdir", "-m", mode)
			} else {
				s.each("./", alike, "mkdir")
			}
		}
		s.setAttributes(level)
	}
}

// makeEntries writes small files from the script, and sends the rest as one archive.
func (s shortcutScript) makeEntries(files, links []*member) error {
	var packed []*member
	budget := int64(smallContent)
	for _, m := range files {
		if size := m.write.Content.Size(); m.write.Sensitive || size > max(tinyContent, budget) {
			packed = append(packed, m)
			continue
		}
		data, err := m.write.Content.Bytes()
		if err != nil {
			return err
		}
		budget -= int64(len(data))
		for redirect := " >"; redirect == " >" || len(data) > 0; redirect = " >>" {
			n := min(len(data), shell.PrintChunk)
			s.text.WriteString("cdist_bytes " + shell.PrintFormat(data[:n]) + redirect + shell.Quote("./"+m.name) + " || exit\n")
			data = data[n:]
		}
	}
	if len(packed) > 0 || len(links) > mostSingleLinks {
		if err := s.unpack(packed, links); err != nil {
			return err
		}
		links = nil
	}
	for _, m := range links {
		s.Run("ln", "-s", "--", m.text, "./"+m.name)
	}
	if len(files) > 0 {
		s.call(append([]string{"cdist_flush"}, names("./", files)...)...)
	}
	return nil
}

func (s shortcutScript) unpack(files, links []*member) error {
	upload, err := archive(slices.Concat(files, links))
	if err != nil {
		return err
	}
	upload.Path = s.fs.newPayload()
	s.uploads = append(s.uploads, upload)
	s.call("cdist_unpack", upload.Path)
	summer, digests := s.copySummer(), make([]string, len(files))
	for i, m := range files {
		if digests[i], err = sum(summer, m.write.Content); err != nil {
			return err
		}
	}
	s.each("./", files, "cdist_expect_digests", summer, strings.Join(digests, " "))
	return nil
}

// copySummer is the quickest program that the target is sure to have for checking a copy.
func (s shortcutScript) copySummer() string {
	if s.fs.system.flavor == gnu {
		return "cksum"
	}
	return s.fs.system.summer
}

// takeOver gives the metadata of old files to those that replace them.
func (s shortcutScript) takeOver(files []*member) {
	s.expectKinds(files)
	metadata := func(m *member) [3]uint32 { return [3]uint32{m.old.Node.Mode, m.old.Node.UID, m.old.Node.GID} }
	for _, alike := range groups(where(files, does(writeFile)), metadata) {
		s.each(s.up, alike, "cdist_inspect_alike")
		s.each("./", alike, "cdist_inherit_owner")
		s.each(s.up, alike, "cdist_inherit_rest", ".")
		s.each("./", alike, "cdist_inherit_mode")
	}
}

func (s shortcutScript) backUp(dir, id string, files []*member) {
	slices.SortFunc(files, func(a, b *member) int { return strings.Compare(a.name, b.name) })
	keys := list(files, func(m *member) string { return BucketKey(m.old.Path) })
	s.each(s.up, files, "cdist_backup_all", s.copySummer(), strings.TrimSuffix(dir, "/"), keys, strconv.FormatInt(time.Now().Unix(), 10), id)
}

// setAttributes sets the mode last, because a change of owner clears the set-id bits.
func (s shortcutScript) setAttributes(members []*member) {
	for _, alike := range groups(members, func(m *member) string { return m.attributes.Owner }) {
		if owner := alike[0].attributes.Owner; owner != "" {
			s.each("./", alike, "chown", "-h", owner)
		}
	}
	for _, alike := range groups(members, func(m *member) string { return m.attributes.Mode }) {
		if mode := alike[0].attributes.Mode; mode != "" {
			s.each("./", alike, "chmod", mode)
		}
	}
}

// commit makes the only changes that show.
func (s shortcutScript) commit(tops []*member) {
	var commands, going []string
	for _, together := range groups(tops, func(m *member) int { return m.command }) {
		words := names("./", together)
		command := "mv -f " + shell.Join(words...) + " .."
		if together[0].action == remove {
			words = names(s.up, together)
			command = "rm -f " + shell.Join(words...)
		}
		commands, going = append(commands, command), append(going, words...)
	}
	s.text.WriteString(strings.Join(commands, " &&\n") + " ||\ncdist_tell_gone " + shell.Join(going...) + "\n")
}

// each runs a command with the members' names, if there are any.
func (s shortcutScript) each(prefix string, members []*member, command ...string) {
	if len(members) > 0 {
		s.Run(append(command, names(prefix, members)...)...)
	}
}

func names(prefix string, members []*member) (words []string) {
	for _, m := range members {
		words = append(words, prefix+m.name)
	}
	return words
}

// list gives one word that holds a plain value for each member.
func list(members []*member, value func(*member) string) string {
	values := make([]string, len(members))
	for i, m := range members {
		values[i] = value(m)
	}
	return strings.Join(values, " ")
}

func does(a action) func(*member) bool { return func(m *member) bool { return m.action == a } }

func where(members []*member, wanted func(*member) bool) []*member {
	return slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return !wanted(m) })
}

// groups sorts members by a key, in the order in which the keys first appear.
func groups[K comparable](members []*member, key func(*member) K) (all [][]*member) {
	index := map[K]int{}
	for _, m := range members {
		i, known := index[key(m)]
		if !known {
			i, index[key(m)], all = len(all), len(all), append(all, nil)
		}
		all[i] = append(all[i], m)
	}
	return all
}
