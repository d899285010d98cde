package faults

import (
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"cdist/internal/e2e"
)

// noise is content that nothing can compress or mistake for text.
func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

// change is a file before and after the run.
type change struct{ old, new string }

// product is a site that uses every way of changing a target.
type product struct {
	*site
	files map[string]change
}

func (s *site) wholeProduct() *product {
	// One goes through the shell, the other through SFTP.
	medium, large := noise(300<<10), noise(4<<20+1)
	p := &product{s, map[string]change{
		"dïr/fïle 'ü'": {missing, "héllo \xff\x00 %s \\n\n"},
		"medium":       {"old\n", medium},
		"large":        {"old\n", large},
		"gone":         {"old\n", missing},
		"settings":     {"# ünï\nkéy=old\n", "# ünï\nkéy=välue\n"},
		"linked":       {"first\n", "first\nsécond $HOME\n"},
		"note.ünï":     {"old\n", "çà $HOME `x` \\\n"},
		"stock.äpfel":  {"rot\n", "grün\n"},
		"stock.pears":  {missing, "gelb\n"},
		"refreshed":    {missing, "yes\n"},
	}}
	p.reset()
	e2e.WriteFile(s.T, s.expand("$S/files/medium"), medium)
	e2e.WriteFile(s.T, s.expand("$S/files/large"), large)
	s.Write("explorer/greeting", "echo grüß")
	s.Write("facts/answer/plain", "#!/bin/sh -u", "echo vierzig-zwö")
	s.Write("type/__note/parameter/required", "text")
	s.Write("type/__note/explorer/text", `cat "$T/note.$__object_id"`)
	s.Write("type/__note/explorer/wanted", `cat "$__object/parameter/text"`)
	s.Write("type/__note/gencode-remote", `cmp "$__object/explorer/wanted" "$__object/parameter/text" >&2`,
		`cmp -s "$__object/explorer/text" "$__object/parameter/text" && exit`,
		`echo "echo ran >>$C/note"`, `echo "cat \"\$__object/parameter/text\" >$T/note.ünï"`)
	s.Write("type/__daemon/gencode-refresh", `echo "echo yes >$T/refreshed"`)
	s.Write("type/__stock/README.md", "Keeps stock.")
	s.Write("type/__stock/attributes/colour", "The colour.", "", "Property: yes")
	s.Write("type/__stock/provider/plain/instances", `for file in $T/stock.*; do`,
		`printf 'id=%s\ncolour=%s\n\n' "${file##*.}" "$(cat "$file")"`, `done`)
	for _, script := range []string{"create", "flush"} {
		s.Write("type/__stock/provider/plain/"+script, `echo "echo $(cat "$__object/parameter/colour") >$T/stock.$__object_id"`)
	}
	s.Write("type/__stock/provider/plain/destroy", `echo "rm $T/stock.$__object_id"`)
	s.Manifest(
		`test "$(cat "$__global/explorer/greeting") $(cdist fact answer)" = 'grüß vierzig-zwö'`,
		`__directory $T/dïr --mode 0750`,
		`printf 'héllo \377\000 %%s \\n\n' | __file "$T/dïr/fïle 'ü'" --source - --mode 0640`,
		`__link $T/lïnk --source "dïr/fïle 'ü'" --type symbolic`,
		`__file $T/medium --source "$__files/medium"`,
		`__file $T/large --source "$__files/large"`,
		`__file $T/gone --state absent`,
		`__key_value kéy --file $T/settings --delimiter = --value välue --notify __daemon/one`,
		`__line second --file $T/linked --line 'sécond $HOME'`,
		"require=__key_value/kéy __note ünï --text 'çà $HOME `x` \\'",
		`__stock äpfel --colour grün`,
		`__stock pears --colour gelb`,
		`__daemon one`)
	return p
}

// reset puts the old content back.
func (p *product) reset() {
	e2e.Must(p.T, os.RemoveAll(p.path("$T")))
	e2e.Must(p.T, os.RemoveAll(p.path("$C/note")))
	for name, file := range p.files {
		if file.old != missing {
			p.put("$T/"+name, file.old)
		}
	}
	// A second name makes it a write in place.
	e2e.Must(p.T, os.Link(p.path("$T/linked"), p.path("$T/twin")))
}

func (p *product) oldOrNew() {
	p.T.Helper()
	for name, file := range p.files {
		if got := p.content("$T/" + name); got != file.old && got != file.new {
			p.T.Errorf("%s holds neither its old nor its new content: %.100q", name, got)
		}
	}
}

// completes checks that the next run brings all files to their new content, and
// that the script type's code has then run just once.
func (p *product) completes() {
	p.T.Helper()
	p.converges()
	names := []string{"dïr", "lïnk", "twin"}
	for _, name := range slices.Sorted(maps.Keys(p.files)) {
		if p.has("$T/"+name, p.files[name].new); p.files[name].new != missing {
			names = append(names, name)
		}
	}
	p.holds("$T", names...)
	p.has("$T/twin", p.files["linked"].new)
	p.has("$T/lïnk", p.files["dïr/fïle 'ü'"].new)
	p.has("$C/note", "ran\n")
	for name, want := range map[string]string{"dïr": "rwxr-x---", "lïnk": "rw-r-----"} {
		if info, err := os.Stat(p.path("$T/" + name)); err != nil || !strings.HasSuffix(info.Mode().String(), want) {
			p.T.Errorf("%s has not the mode %s: %v, %v", name, want, info, err)
		}
	}
}
