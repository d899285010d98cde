package native

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/testhost"
	"cdist/remote"
)

func TestStatesAndMessages(t *testing.T) {
	for _, c := range []struct{ before, call, after, messages string }{
		{"", "__file @/f", "f -rw-------", "create"},
		{"", "__file @/f <x --mode 640", "f -rw-r-----", "upload|chmod '0640'"},
		{"echo o >f", "__file @/f <x", "f -rw-r--r--", "upload"},
		{"echo o >f", "__file @/f <x --state exists --mode u+x,o=", "f -rwxr-----", "chmod 'u+x,o='"},
		{"echo o >f", "__file @/f --state pre-exists --mode 600", "f -rw-r--r--", ""},
		{"echo o >f", "__file @/f --state absent", "", "remove"},
		{"", "__file @/no/f --state absent", "", ""},
		{"mkdir f", "__file @/f --state absent", "f drwxr-xr-x", ""},
		{"mkdir f", "__file @/f", "f -rw-------", "create"},
		{"mkdir -p f/g", "__file @/f --force", "f -rw-------", "create"},
		{"mkfifo f", "__file @/f <x", "f -rw-------", "upload"},
		{"mkdir d; ln -s d f", "__file @/f <x", "d drwxr-xr-x, f -rw-------", "upload"},
		{"ln -s f f", "__file @/f", "f -rw-------", "create"},
		{"touch g; ln -s g f", "__file @/f --mode 600", "f -> g, g -rw-------", "chmod '0600'"},
		{"", "__directory @/a/b --parents --mode 750", "a drwxr-xr-x, a/b drwxr-x---", "create|chmod  '0750'"},
		{"touch d", "__directory @/d", "d drwxr-xr-x", "remove non directory|create"},
		{"mkdir d", "__directory @/d --state exists --mode 700", "d drwxr-xr-x", ""},
		{"mkdir d; chmod g+s d", "__directory @/d --mode 755", "d drwxr-xr-x", "chmod  '0755'"},
		{"chmod g+s .", "__directory @/d --mode 1750", "d dtrwxr-x---", "create|chmod  '1750'"},
		{"mkdir d; touch d/f", "__directory @/d --recursive --mode 700", "d drwx------, d/f -rwx------", "chmod -R '0700'"},
		{"mkdir -p d/e", "__directory @/d --state absent", "", "remove"},
		{"touch d", "__directory @/d --state absent", "d -rw-r--r--", ""},
		{"", "__link @/l --type symbolic --source=-x", "l -> -x", "created '@/l'"},
		{"mkdir d; ln -s d l", "__link @/l --type symbolic --source x", "d drwxr-xr-x, l -> x", "removed '@/l' (wrongsource)|created '@/l'"},
		{"mkdir l", "__link @/l --type symbolic --source x", "l -> x", "removed '@/l' (directory)|created '@/l'"},
		{"ln -s y l", "__link @/l --type symbolic --source x --state absent", "", "removed '@/l'"},
		{"touch f l; chmod 600 l", "__link @/l --type hard --source @/f", "f -rw-r--r--, l -rw-r--r--", "created '@/l'"},
		{"touch f; ln f l", "__link @/l --type hard --source @/f --state absent", "f -rw-r--r--", "removed '@/l'"},
		{"touch f l", "__link @/l --type hard --source @/f --state absent", "f -rw-r--r--, l -rw-r--r--", ""},
	} {
		t.Run(c.call, func(t *testing.T) {
			b := local(t)
			b.sh(c.before)
			r := b.apply(c.call)
			b.is(b.listing(), c.after)
			b.is(strings.Join(r.messages, "|"), strings.ReplaceAll(c.messages, "@", b.root))
		})
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		before, call, cause string
		missing             bool
	}{
		{"", "__file @/no/f", "does not exist", true},
		{"touch f", "__directory @/f/d --parents", "not a directory", true},
		{"", "__line l --file @/no/f --line x", "does not exist", true},
		{"", "__file @/f --owner no-such-user", "no-such-user", true},
		{"", "__directory @/d --group no-such-group", "no-such-group", true},
		{"", "__file @/f --state pre-exists", "pre-exists", true},
		{"", "__link @/l --type hard --source @/no", "hard link needs", true},
		{"mkdir d; touch d/.f", "__file @/d", "--force", true},
		{"mkdir d; touch d/f", "__link @/d --type symbolic --source x", "--force", true},
		{"", "__file @/f --source @/no", "does not exist on the controller", false},
		{"", "__file @/f --source @", "not a regular file", false},
		{"", "__file @/f --source -", "input", false},
		{"", "__file @/f <x --validate true", "%s", false},
		{"touch f", "__file|@/f|<x|--validate|grep y %s", "validation", false},
		{"ln -s l l", "__line l --file @/l --line x", "loop", false},
		{"mkdir d", "__line l --file @/d --line x", "is a directory", false},
		{"mkfifo p", "__line l --file @/p --line x", "not a regular file", false},
		{"dd if=/dev/null of=f bs=1048576 seek=33 2>&1", "__line l --file @/f --line x", "32 MiB", false},
	} {
		t.Run(c.call, func(t *testing.T) {
			b := local(t)
			b.sh(c.before)
			before := b.listing()
			var missing *plan.MissingError
			b.is(errors.As(b.refuse(c.cause, c.call).err, &missing), c.missing)
			b.is(b.listing(), before)
		})
	}
}

func everyByte() string {
	bytes := []byte("-%s\\n\x001")
	for i := range 256 {
		bytes = append(bytes, byte(i))
	}
	return strings.ReplaceAll(string(bytes), "|", "")
}

// toolbox returns a PATH that holds only BusyBox's applets, less some.
func toolbox(t *testing.T, without ...string) string {
	testhost.Need(t, "busybox")
	dir, busybox := t.TempDir(), must(exec.LookPath("busybox"))
	for _, applet := range strings.Fields(string(must(exec.Command(busybox, "--list").Output()))) {
		if !slices.Contains(without, applet) {
			check(os.Symlink(busybox, dir+"/"+applet))
		}
	}
	return dir
}

func TestAnyShellAnyToolsAnyBytes(t *testing.T) {
	for _, c := range []struct{ shell, without string }{
		{"dash", ""}, {"bash", ""}, {"mksh", ""}, {"yash", ""}, {"ash", ""},
		{"dash", "base64"}, {"dash", "stat base64 sha256sum"}, {"dash", "stat sha256sum sha1sum md5sum cksum"},
	} {
		t.Run(c.shell+" "+c.without, func(t *testing.T) {
			shell := c.shell
			if shell == "ash" {
				shell = toolbox(t) + "/ash"
			}
			testhost.Need(t, shell)
			b := newBench(t, remote.Options{Shell: must(exec.LookPath(shell))})
			if c.without != "" {
				b.setup("PATH=" + toolbox(t, strings.Fields(c.without)...))
			}
			b.setup("umask 077")
			odd := "a b'\"$(x)`y`\\*;\n -> z\n"
			if c.shell != "yash" { // it reads only what its locale can decode
				odd = "\xff\xc3\xa9" + odd
			}
			large := strings.Repeat(everyByte(), 1100)
			b.put("real/"+odd, "old")
			b.sh("ln -s ./real/../real alias; echo a=1 >real/map; chmod 2750 real/map; ln -s ../alias/map real/link; echo o >large")
			calls := []string{
				"__file|@/alias/" + odd + "|<" + everyByte(), "__file|@/large|<" + large, "__file|@/medium|<" + large[:40000],
				"__directory|@/" + odd + "|--mode|711", "__file|@/" + odd + "/f|<",
				"__link|@/l|--type|symbolic|--source|" + odd, "__link @/hard --type hard --source @/medium",
				"__key_value a --file @/alias/link --delimiter = --value 2",
			}
			b.is(b.apply(calls...).requests, 1)
			b.has("real/"+odd, everyByte())
			b.has("large", large)
			b.has("hard", large[:40000])
			b.has("l/f", "")
			b.has("real/map", "a=2\n")
			b.is(must(os.Stat(b.root+"/real/map")).Mode(), "grwxr-x---")
			b.is(b.backups(), []string{"a=1\n", "o\n", "old"})
		})
	}
}

func TestChainIsOneRequestAndPredictedThroughLinks(t *testing.T) {
	b := local(t)
	b.put("d/stale", "x")
	calls := []string{
		"__directory @/real", "__link @/d --type symbolic --source real --force",
		"__file @/d/stale --state exists <one\n", "__line l --file @/real/stale --line two",
	}
	b.host.DryRun, b.host.WantDiffs = true, true
	if r := b.run(calls...); r.err != nil || !strings.HasSuffix(r.diff, "+one\n+two\n") {
		t.Errorf("the dry run shows %q (%v)", r.diff, r.err)
	}
	b.has("d/stale", "x")
	b.host.DryRun = false
	r := b.apply(calls...)
	b.is([]int{r.requests, r.steps}, []int{1, 3})
	b.has("real/stale", "one\ntwo\n")
}

func TestManyObjectsShareRequests(t *testing.T) {
	b := local(t)
	b.host.DryRun, b.host.WantDiffs = true, true
	var calls []string
	for i := range 1500 {
		b.put(fmt.Sprint("f", i), "old\n")
		calls = append(calls, fmt.Sprintf("__file @/f%d --template t", i))
	}
	r := b.run(calls...)
	b.is([]any{r.err, r.requests, strings.Count(r.diff, "-old\n")}, []any{nil, 2, 1500})
}

func TestChangeThatKeepsSizeAndTimeIsFound(t *testing.T) {
	b := local(t)
	b.apply("__file @/f <aaa")
	b.sh("cp -p f g; printf bbb >f; touch -r g f")
	b.apply("__file @/f <aaa")
	b.has("f", "aaa")
}

func TestDiffsScreenContent(t *testing.T) {
	b := local(t)
	b.host.WantDiffs = true
	b.sh("echo old-secret >s; printf 'a\\0' >b; echo gone >g")
	r := b.apply("__file @/s <hunter2\n --sensitive", "__line l --file @/s --line more", "__file @/b <x", "__file @/g --state absent")
	if shown := r.diff + r.script; strings.Contains(shown, "hunter2") || strings.Contains(shown, "old-secret") ||
		!strings.Contains(r.diff, "Binary files") || !strings.Contains(r.diff, "-gone") {
		t.Errorf("shown: %s", shown)
	}
	b.has("s", "hunter2\nmore\n")
}

func TestTwoSpellingsOfOnePathConflict(t *testing.T) {
	b := local(t)
	b.sh("mkdir d; ln -s d e")
	b.refuse("conflict", "__file @/d/f <a", "__file @/e/f <b")
	b.refuse("conflict", "__key_value a --key k --file @/d/f --delimiter = --value 1", "__key_value b --key k --file @/e/f --delimiter = --value 2")
	b.apply("__file @/d/f <a", "__file @/e/f <a")
}

func TestRelations(t *testing.T) {
	b := local(t)
	objects := b.objects([]string{"__file /a/b/f --owner u", "__file /a/b/f --owner u --state absent", "__line l --file /a/f --line x"})
	d := b.newDriver()
	made, removed, line := must(d.Declare(objects[0])), must(d.Declare(objects[1])), must(d.Declare(objects[2]))
	for _, name := range []string{"__directory/a", "path /a/b", "__user/u"} {
		b.is([]bool{slices.Contains(made.After, name), slices.Contains(removed.Before, name)}, []bool{true, true})
	}
	b.is([]any{made.Claims[0].Key, len(removed.Claims), slices.Contains(line.After, "__file/a/f")}, []any{"path /a/b/f", 0, true})
}

func TestListsOnePath(t *testing.T) {
	b := local(t)
	b.sh("ln -s x l")
	d := b.newDriver()
	var listings []plan.Listing
	check(b.explore(d, &result{}, func() (err error) {
		listings, err = d.List(b.objects([]string{"__link x"})[0].Type, cconfig.Parameters{"id": {b.root + "/l"}})
		return err
	}))
	b.is(listings[0].Parameters, cconfig.Parameters{"source": {"x"}, "type": {"symbolic"}})
}

func TestSymbolicModesAgreeWithChmod(t *testing.T) {
	b := local(t)
	b.put("f", "")
	for _, mode := range []string{"u+x", "go-r", "a=rX", "+x", "=r", "g=u", "u=rwx,g=rx,o=", "u+s,g+w-r", "+w", "o+X"} {
		for _, start := range []uint32{0o644, 0o750} {
			want := b.sh(fmt.Sprintf("chmod %o f; chmod %s f; find f -perm %o", start, mode, must(applyMode(mode, start, false, 0o022))))
			if want != "f" {
				t.Errorf("%s on %o: chmod gives %s", mode, start, b.listing())
			}
		}
	}
}
