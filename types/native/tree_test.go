package native

import (
	"testing"
)

func TestTreeSendsWhatDiffersAndPurges(t *testing.T) {
	b := local(t)
	b.sh("mkdir -p " + b.site + "/s; cd " + b.site + "/s; mkdir sub .git; echo a >a; echo b >sub/b; chmod 700 sub/b; ln -s a l")
	tree := "__tree @/t --source " + b.site + "/s"
	b.is(b.apply(tree).requests, 1)
	copied := "t drwxr-xr-x, t/a -rw-r--r--, t/l -> a, t/sub drwxr-xr-x, t/sub/b -rwxr-xr-x"
	b.is(b.listing(), copied)

	b.sh("echo changed >t/a; mkdir -p t/old/deep; echo stray >t/old/deep/f; ln -s .. t/up")
	b.is(b.apply(tree).messages, []string{"update a"})
	b.apply(tree + " --purge")
	b.is(b.listing(), copied)
	b.is(b.backups(), []string{"changed\n", "stray\n"})

	b.apply(tree + " --state absent")
	b.is(b.listing(), "")
}

func TestTreeYieldsToDeclaredObjects(t *testing.T) {
	b := local(t)
	for _, name := range []string{"a", "b", "c", "sub/d"} {
		put(b.site+"/s/"+name, "source\n")
	}
	b.sh("mkdir t outside; echo precious >outside/f; ln -s ../outside t/sub")
	b.apply("__tree @/t --purge --source "+b.site+"/s", "__file @/t/a <own", "__file @/t/b --mode 600",
		"__line l --file @/t/c --line more", "__directory @/t/x/y --parents", "__line m --file @/t/x/y/f --line kept")
	b.has("t/a", "own")
	b.has("t/b", "source\n")
	b.has("t/c", "source\nmore\n")
	b.has("t/x/y/f", "kept\n")
	b.is(b.sh("echo outside/* t/sub/*"), "outside/f t/sub/d")
}

func TestTreeThatFailsChangesNothing(t *testing.T) {
	b := local(t)
	put(b.site+"/s/a", "new")
	put(b.site+"/s/z", "new")
	b.put("t/z/precious", "x")
	b.refuse("--force", "__tree @/t --source "+b.site+"/s")
	b.is(b.sh("ls t"), "z")
}
