package native

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/types/filemapper"
)

// pets adds a mapper type written in shell, for the files *.pets of the root.
func (b *bench) pets(extra ...string) {
	files := append([]string{
		"attributes/color", "Its colour.\n\nProperty: yes\n",
		"mapper/target-files", "echo '" + b.root + "/*.pets'",
		"mapper/select-file", "echo " + b.root + "/home.pets",
		"mapper/parse", `awk -F: '{print "id=" $1 "\ncolor=" $2 "\n"}'`,
		"mapper/format", `awk -F= '$1=="id" {id=$2} $1=="color" {print id ":" $2}'`,
	}, extra...)
	for pair := range slices.Chunk(files, 2) {
		put(b.site+"/types/__pet/"+pair[0], pair[1])
	}
}

func TestTypesTakeTurnsInOneWrite(t *testing.T) {
	for _, separate := range []bool{false, true} {
		b := local(t)
		b.separate = separate
		r := b.apply("__line a --file @/f --line a", "__key_value k --file @/f --delimiter = --value 1", "__line b --file @/f --line b")
		b.has("f", "a\nk=1\nb\n")
		b.is(r.steps, map[bool]int{false: 1, true: 3}[separate])
		b.is(b.listing(), "f -rw-r--r--")
	}
}

func TestManyTurnsLoseNothing(t *testing.T) {
	b := local(t)
	var calls []string
	for i := range 3 * maxTurns {
		calls = append(calls, fmt.Sprintf("__line l%d --file @/f --line l%d", i, i), fmt.Sprintf("__key_value k%d --file @/f --delimiter = --value 1", i))
	}
	calls = append(calls, fmt.Sprintf("__line last --file @/f --line last --after ^k%d=", 3*maxTurns-1))
	b.is(b.apply(calls...).steps, 1)
	b.is(b.sh("sort -u f | wc -l"), len(calls))
}

func TestTwoDelimitersInOneFile(t *testing.T) {
	b := local(t)
	b.put("f", "a=1\nx:y=1\n")
	b.apply("__key_value a --file @/f --delimiter = --value 2", "__key_value x --file @/f --delimiter : --value z")
	b.has("f", "a=2\nx:z\n")
}

func TestEditsThatUndoEachOtherAreRefused(t *testing.T) {
	b := local(t)
	b.put("f", "k=1\n")
	b.refuse("__key_value/k", "__line l --file @/f --line k=1", "__key_value k --file @/f --delimiter = --value 2")
	b.has("f", "k=1\n")
}

func TestStaleFileIsReadAgain(t *testing.T) {
	for _, separate := range []bool{false, true} {
		b := local(t)
		b.put("f", "a=1\n")
		b.separate, b.meddle = separate, func() { b.sh("echo b=2 >>f; echo theirs >g; mkdir d; echo theirs >h; echo theirs >i") }
		b.apply("__key_value a --file @/f --delimiter = --value 3", "__line c --file @/f --line c",
			"__file @/g --state exists --mode 600 <ours\n", "__line g --file @/g --line more", "__directory @/d --mode 700",
			"__file @/h <ours\n", "__line i --file @/i --line more")
		b.has("f", "a=3\nb=2\nc\n")
		b.has("g", "theirs\nmore\n")
		b.has("h", "ours\n")
		b.has("i", "theirs\nmore\n")
	}
}

func TestLaterWriteLeavesOutAnEditThatWasHeldBack(t *testing.T) {
	for _, file := range []string{"__file @/f --state exists", "__file @/f <top\n"} {
		b := local(t)
		b.put("f", "top\n")
		b.separate, b.drop = true, func(index int) bool { return index == 0 }
		check(b.run(file, "__line held --file @/f --line held", "__line free --file @/f --line free").err)
		b.has("f", "top\nfree\n")
	}
}

func TestEditsComposeWithSource(t *testing.T) {
	b := local(t)
	file, one, two := "__file @/f <top\nk=0\n", "__line one --file @/f --line one", "__line two --file @/f --line two"
	key := "__key_value k --file @/f --delimiter = --value 1"
	b.is(b.apply(file, two, key).steps, 1)
	b.has("f", "top\nk=1\ntwo\n")
	b.is(b.apply(file, one, two, key).changed, []string{"__line/one"})
	b.has("f", "top\nk=1\none\ntwo\n")
	b.sh("echo junk >>f")
	b.is(len(b.apply(file, one, two, key).changed), 1)
	b.has("f", "top\nk=1\none\ntwo\n")
	b.apply("__file @/f --mode 640 <top\nk=0\n", one, two, key)
	b.apply("__file @/f --mode 644 <top\nk=0\n", one, two, key, "__line three --file @/f --line three")
	b.has("f", "top\nk=1\none\ntwo\nthree\n")
	b.sh("echo junk >f")
	b.apply(one, file, two)
	b.has("f", "top\nk=0\none\ntwo\n")
}

func TestEditWaitsForItsRound(t *testing.T) {
	b := local(t)
	calls := []string{"__file @/f <top\n", "__line one --file @/f --line one", "__line two --file @/f --line two"}
	objects, d := b.objects(calls), b.newDriver()
	check(b.runObjects(d, objects, []*plan.Object{objects[0], objects[2]}).err)
	b.has("f", "top\ntwo\n")
	check(b.runObjects(d, nil, objects[1:2]).err)
	b.has("f", "top\none\ntwo\n")
	b.is(b.run(calls...).steps, 0)
}

func TestFileKeepsTheEditOfAManifestThatRunsAfterIt(t *testing.T) {
	b := local(t)
	b.incomplete = true
	run := func(source string) (file, edit result) {
		objects, d := b.objects([]string{"__file @/f <" + source, "__line late --file @/f --line late"}), b.newDriver()
		file, edit = b.runObjects(d, objects[:1], objects[:1]), b.runObjects(d, objects[1:], objects[1:])
		check(errors.Join(file.err, edit.err))
		return file, edit
	}
	run("top\n")
	file, edit := run("top\n")
	b.is(file.steps+edit.steps, 0)
	b.has("f", "top\nlate\n")

	// Neither a new source nor drift is left for later.
	file, _ = run("new\n")
	b.is(file.steps, 1)
	b.put("f", "new\nlate\ndrift\n")
	file, _ = run("new\n")
	b.is(file.steps, 1)
	b.has("f", "new\nlate\n")
}

func TestRecordMovesAndEmptiedFileGoes(t *testing.T) {
	b := local(t)
	b.pets("mapper/unlink-empty", "")
	b.sh("echo dumbo:grey >a.pets; printf 'babar:white\nelmer:red\n' >b.pets; echo dumbo:grey >.hidden.pets; mkdir dir.pets")
	b.is(b.apply("__pet dumbo --color red", "__pet elmer --state absent").requests, 1)
	b.is(b.sh("grep -r . . | sort"), "./.hidden.pets:dumbo:grey\n./b.pets:babar:white\n./home.pets:dumbo:red")
	b.is(b.sh("echo *"), "b.pets dir.pets home.pets")
}

func TestLossyMapperIsRefused(t *testing.T) {
	b := local(t)
	b.pets("mapper/format", `awk -F= '$1=="id" {id=$2} $1=="color" && id!="babar" {print id ":" $2}'`)
	b.put("home.pets", "babar:white\n")
	b.refuse(`"babar"`, "__pet dumbo --color red", "__pet elmer --color red")
	b.refuse("read back", "__pet babar --color red")
	b.has("home.pets", "babar:white\n")
}

func TestHooks(t *testing.T) {
	b := local(t)
	b.pets("mapper/pre-flush", `echo pre >>"$1.log"; test ! -e "$1.locked"`, "mapper/post-flush", `echo post >>"$1.log"`,
		"attributes/validate", "A check.\n")
	b.apply("__pet a --color red", "__pet b --color red")
	b.refuse("validation", "__pet|c|--color|red|--validate|false %s")
	b.has("home.pets.log", "pre\npost\npre\npost\n")

	b.put("home.pets.locked", "")
	objects, d := b.objects([]string{"__pet c --color red", "__pet d --color red"}), b.newDriver()
	b.is(strings.Contains(b.runObjects(d, objects, objects[:1]).err.Error(), "pre-flush hook"), true)
	check(os.Remove(b.root + "/home.pets.locked"))
	b.is(strings.Contains(b.runObjects(d, nil, objects[1:]).err.Error(), "has failed"), true)
	b.has("home.pets", "a:red\nb:red\n")
}

// keptByProgram turns a mapper into one whose content is read and written by commands.
type keptByProgram struct {
	filemapper.Mapper
	store string
}

func (k keptByProgram) Handling(string) filemapper.Handling {
	return filemapper.Handling{Read: "cat " + k.store, Write: "cat >" + k.store}
}

func TestContentThatProgramsKeep(t *testing.T) {
	b := local(t)
	objects := b.objects([]string{"__line a --file /label --line a", "__line b --file /label --line b"})
	run := func() result {
		d := b.newDriver()
		f := must(d.(*driver).editor.format(objects[0].Type))
		f.mapper = keptByProgram{f.mapper, b.root + "/store"}
		return b.runObjects(d, objects, objects)
	}
	var missing *plan.MissingError
	b.is(errors.As(run().err, &missing), true)
	for _, b.separate = range []bool{false, true} {
		b.put("store", "old\n")
		b.meddle = func() { b.sh("echo theirs >>store") }
		check(run().err)
		b.has("store", "old\ntheirs\na\nb\n")
		b.meddle = nil
		b.is(run().steps, 0)
	}
	b.is(b.backups()[0], "old\ntheirs\n")
}

func TestListingKnowsDeclaredRecordsUnderAnyName(t *testing.T) {
	b := local(t)
	b.sh("printf '10.0.0.1 db\n10.0.0.2 web\n' >f; ln -s f alias")
	object, d := b.objects([]string{"__hosts db --file @/alias --ip 10.0.0.1"})[0], b.newDriver()
	claim := must(d.Declare(object)).Claims[0]
	var listings []plan.Listing
	check(b.explore(d, &result{}, func() (err error) {
		listings, err = d.List(object.Type, cconfig.Parameters{"file": {b.root + "/f"}})
		return err
	}))
	b.is([]any{len(listings), listings[0].Key == claim.Key, listings[1].Key == claim.Key}, []any{2, true, false})
	b.is(listings[1].Parameters.Get("file"), b.root+"/f")
}

func benchmark(b *testing.B, prepare func(*bench), calls []string) {
	fresh := local(b)
	prepare(fresh)
	objects := fresh.objects(calls)
	measure := func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			r := fresh.runObjects(fresh.newDriver(), objects, objects)
			check(r.err)
			b.ReportMetric(float64(r.requests), "requests")
			b.ReportMetric(float64(r.steps), "writes")
		}
	}
	fresh.host.DryRun = true
	b.Run("plan", measure)
	fresh.host.DryRun = false
	check(fresh.runObjects(fresh.newDriver(), objects, objects).err)
	b.Run("converged", measure)
}

func Benchmark5000RecordsIn20Files(b *testing.B) {
	var calls []string
	for i := range 5000 {
		calls = append(calls, fmt.Sprintf("__key_value k%d --file @/f%d --delimiter = --value 1", i, i%20))
	}
	benchmark(b, func(*bench) {}, calls)
}

func Benchmark1000EditsOf100000Lines(b *testing.B) {
	var calls []string
	for i := range 1000 {
		calls = append(calls, fmt.Sprintf("__key_value k%d --file @/f --delimiter = --value 2", i*100))
	}
	benchmark(b, func(b *bench) { b.sh(`awk 'BEGIN {for (i = 0; i < 100000; i++) print "k" i "=1"}' >f`) }, calls)
}

func Benchmark10000Files(b *testing.B) {
	var calls []string
	for i := range 10000 {
		calls = append(calls, fmt.Sprintf("__file @/f%d --mode 644 <text", i))
	}
	benchmark(b, func(b *bench) { b.sh("for i in $(seq 0 9000); do printf text >f$i; done") }, calls)
}

func TestOnlyTheVersionFromBeforeTheRunIsBackedUp(t *testing.T) {
	b := local(t)
	b.put("f", "old\n")
	b.separate = true
	b.apply("__line a --file @/f --line a", "__line b --file @/f --line b", "__line c --file @/f --line c")
	b.has("f", "old\na\nb\nc\n")
	b.is(b.backups(), []string{"old\n"})
}
