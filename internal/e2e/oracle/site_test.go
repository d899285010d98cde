package oracle

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"cdist/internal/e2e"
)

// kind is what an object does. All that run code first log what they see of the
// host, so the log shows the order of every effect, also of files and lines.
type kind int

const (
	// act has an explorer, and makes its marker unless that is there. It may also
	// remove another's, and may fail until the site is mended.
	act kind = iota
	// file makes its marker with __file, and line its line in a shared file.
	file
	line
	// command is an __exec that runs unless its marker is there.
	command
	// listen has an impure gencode, which counts the messages of the acts.
	listen
	// daemon only logs its refreshes.
	daemon
	// composite has a manifest.
	composite
)

// flavor says what a composite's manifest is like.
type flavor int

const (
	pure flavor = iota
	// exploring declares its conditional children only while a marker exists.
	exploring
	// impure logs what it sees of the host when it runs.
	impure
)

type object struct {
	id   string
	kind kind
	// other is the marker that an act removes, or that a composite explores.
	other           string
	fails, onChange bool
	// lineFile is the file of a line.
	lineFile string

	flavor   flavor
	calls    []*call
	ownsCode bool
}

// call is one line of a manifest.
type call struct {
	object      *object
	declarer    *object
	conditional bool
	edges       []edge
}

type edge struct {
	option string // require, required-by, notify or subscribe
	to     *object
}

type site struct {
	top     object
	objects []*object
	calls   []*call
}

func randomSite(random *rand.Rand) *site {
	s := &site{top: object{kind: composite}}
	s.fill(random, &s.top, 5+random.IntN(8), 0)
	pick := func() *object { return s.objects[random.IntN(len(s.objects))] }
	for _, o := range s.objects {
		if o.kind == composite || random.IntN(4) == 0 {
			o.other = pick().id
		}
	}
	for range 4 {
		if o := pick(); o.kind == act {
			o.fails = true
		}
	}
	for range random.IntN(5) {
		s.share(random, pick())
	}
	for range random.IntN(2 * len(s.objects)) {
		s.link(random, s.calls[random.IntN(len(s.calls))], pick())
	}
	return s
}

func (s *site) fill(random *rand.Rand, declarer *object, count, depth int) {
	kinds := []kind{act, act, act, file, file, line, line, command, listen, daemon, daemon, composite, composite, composite}
	for range count {
		o := &object{id: fmt.Sprint("o", len(s.objects)), kind: kinds[random.IntN(len(kinds))]}
		if o.kind == composite && depth == 3 {
			o.kind = act
		}
		o.onChange, o.lineFile, o.ownsCode = random.IntN(4) == 0, fmt.Sprint("lines", random.IntN(2)), random.IntN(2) == 0
		c := &call{object: o, declarer: declarer, conditional: declarer.flavor == exploring && o.kind != composite && random.IntN(2) == 0}
		s.objects, s.calls, declarer.calls = append(s.objects, o), append(s.calls, c), append(declarer.calls, c)
		if o.kind == composite {
			o.flavor = flavor(random.IntN(3))
			s.fill(random, o, 1+random.IntN(3), depth+1)
		}
	}
}

func (s *site) callsOf(o *object) []*call {
	return slices.DeleteFunc(slices.Clone(s.calls), func(c *call) bool { return c.object != o })
}

// share has one more manifest declare the object, unless that makes a cycle.
func (s *site) share(random *rand.Rand, o *object) {
	declarer := s.calls[random.IntN(len(s.calls))].declarer
	if o.kind == composite || slices.ContainsFunc(s.callsOf(o), func(c *call) bool { return c.conditional || c.declarer == declarer }) {
		return
	}
	c := &call{object: o, declarer: declarer}
	s.calls, declarer.calls = append(s.calls, c), slices.Insert(declarer.calls, random.IntN(len(declarer.calls)+1), c)
}

// link adds an edge, unless it makes a cycle. What may not be declared at all can
// only wait for others.
func (s *site) link(random *rand.Rand, from *call, to *object) {
	option := []string{"require", "require", "required-by", "notify", "notify", "subscribe"}[random.IntN(6)]
	if to == from.object || s.callsOf(to)[0].conditional || from.conditional && option != "require" && option != "subscribe" {
		return
	}
	if from.edges = append(from.edges, edge{option, to}); s.hasCycle() {
		from.edges = from.edges[:len(from.edges)-1]
	}
}

// hasCycle is strict: a child starts after every one of its declarers.
func (s *site) hasCycle() bool {
	type vertex struct {
		object *object
		end    bool
	}
	waits := map[vertex][]vertex{}
	add := func(from, on vertex) { waits[from] = append(waits[from], on) }
	for _, c := range s.calls {
		start, end := vertex{c.object, false}, vertex{c.object, true}
		add(end, start)
		add(start, vertex{c.declarer, false})
		add(vertex{c.declarer, true}, end)
		for _, e := range c.edges {
			first, second := e.ends(c)
			add(vertex{second, false}, vertex{first, true})
		}
	}
	open := map[vertex]bool{}
	var cycles func(v vertex) bool
	cycles = func(v vertex) bool {
		if isOpen, seen := open[v]; seen {
			return isOpen
		}
		open[v] = true
		open[v] = slices.ContainsFunc(waits[v], cycles)
		return open[v]
	}
	return cycles(vertex{&s.top, true})
}

// ends gives the object that comes first, and the one that follows it.
func (e edge) ends(c *call) (first, second *object) {
	if e.option == "require" || e.option == "subscribe" {
		return e.to, c.object
	}
	return c.object, e.to
}

func (o *object) name(host string) string {
	switch o.kind {
	case file:
		return "__file" + host + "/" + o.id
	case composite:
		return "__" + o.id + "/x"
	}
	return map[kind]string{act: "__act", line: "__line", command: "__exec", listen: "__listen", daemon: "__daemon"}[o.kind] + "/" + o.id
}

// write puts the site on disk. Its host is the directory $H, and $L is the log.
func (s *site) write(on *e2e.Site, host string) {
	const see = `sh $SEE`
	on.Write("see", `cd "$H"`, `echo "$* |" $({ ls; cat lines*; } | grep '^o' | sort) >>"$L"`)
	on.Write("type/__act/parameter/optional", "removes")
	on.Write("type/__act/parameter/boolean", "fails")
	on.Write("type/__act/explorer/state", `[ ! -e "$H/$__object_id" ] || echo present`)
	on.Write("type/__act/gencode-remote", `[ ! -s "$__object/explorer/state" ] || exit 0`,
		`[ ! -f "$__object/parameter/fails" ] || echo "test -e $H/mended"`,
		`echo "`+see+` $__object_id"`,
		`[ ! -f "$__object/parameter/removes" ] || echo "rm -f $H/$(cat "$__object/parameter/removes")"`,
		`echo "touch $H/$__object_id"`, `echo done >>"$__messages_out"`)
	on.Write("files/lib.sh", `heard() { grep -c '^__act/' "$__messages_in" || :; }`)
	on.Write("type/__listen/gencode-remote", `lib=$__files/lib.sh; . "$lib"`, `echo "`+see+` $__object_id heard $(heard)"`)
	on.Write("type/__daemon/gencode-refresh", `echo "echo $__object_id >>$L.refreshes"`)
	on.Manifest(manifest(&s.top, host)...)
	for _, o := range s.objects {
		if o.kind != composite {
			continue
		}
		dir, lines := "type/__"+o.id, manifest(o, host)
		switch o.flavor {
		case pure:
		case impure:
			lines = append([]string{see + " manifest " + o.id}, lines...)
		case exploring:
			on.Write(dir+"/explorer/other", `[ ! -e "$H/`+o.other+`" ] || echo present`)
		}
		if on.Write(dir+"/manifest", lines...); o.ownsCode {
			on.Write(dir+"/gencode-remote", `[ -z "$__contents_changed" ] || echo "`+see+` `+o.id+`"`)
		}
	}
}

func manifest(declarer *object, host string) (lines []string) {
	for _, c := range declarer.calls {
		o := c.object
		text := map[kind]string{
			act: "__act " + o.id, file: "__file $H/" + o.id, listen: "__listen " + o.id, daemon: "__daemon " + o.id, composite: "__" + o.id + " x",
			line:    fmt.Sprintf("__line %s --file $H/%s --line %[1]s", o.id, o.lineFile),
			command: fmt.Sprintf(`__exec %s --creates $H/%[1]s --command "sh $SEE %[1]s; touch $H/%[1]s"`, o.id),
		}[o.kind]
		if o.kind == act && o.other != "" {
			text += " --removes " + o.other
		}
		if o.fails {
			text += " --fails"
		}
		if o.onChange && (o.kind == file || o.kind == line) {
			text += ` --onchange "sh $SEE onchange ` + o.id + `"`
		}
		var required []string
		for _, e := range c.edges {
			if e.option == "require" {
				required = append(required, e.to.name(host))
			} else {
				text += " --" + e.option + " " + e.to.name(host)
			}
		}
		if text = `require="` + strings.Join(required, " ") + `" ` + text; c.conditional {
			text = `[ ! -s "$__object/explorer/other" ] || ` + text
		}
		lines = append(lines, text)
	}
	return lines
}
