package filetypes

import (
	"testing"

	"cdist/internal/testhost"
)

func TestLinksAndMounts(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	hosts := map[string]*testhost.Host{"debian": f.lab.Debian(testhost.HostOptions{}), "busybox": f.lab.BusyBox(testhost.HostOptions{})}
	for system, host := range hosts {
		for name, scenario := range map[string]func(*site){
			"links": usersLinks, "removal": removalSparesMounts, "script": writePathOfScripts,
			"recursive": recursiveLooksInside, "absent": absentPaths, "work": foreignWorkDirectory,
		} {
			t.Run(system+"/"+name, func(t *testing.T) { scenario(f.site(t, host)) })
		}
	}
}

// plantLinks gives user 4000 links to root's "sys" and to her own "mine".
const plantLinks = `mkdir -p ann/mine sys/sub open; echo precious >sys/conf; ln -s conf sys/link
	ln -s ../sys ann/app; ln -s mine ann/own; chown -hR 4000 ann
	ln -s ../sys ann/roots; ln -s sys system; ln -s ann/app chain; ln -s ../sys open/app; chmod 777 open`

func usersLinks(s *site) {
	s.Sh(plantLinks)
	s.Write("files/tree/new", "new")
	for _, manifest := range []string{
		`echo new | __file "$T/ann/app/conf" --source -`,
		`__file "$T/ann/app/conf" --owner 4000`,
		`__file "$T/ann/app/conf" --state absent`,
		`__file "$T/ann/roots/a"; __file "$T/ann/roots/b"`,
		`__file "$T/chain/new"`,
		`__file "$T/open/app/new"`,
		`__directory "$T/ann/app/sub" --state absent`,
		`__directory "$T/ann/app/sub" --owner 4000 --recursive`,
		`__directory "$T/ann/app/a/b" --parents`,
		`__link "$T/ann/app/new" --type symbolic --source x`,
		`__link "$T/ann/hard" --type hard --source "$T/ann/app/conf"`,
		`__tree "$T/ann/app/sub" --source "$__files/tree" --purge`,
		`__line new --line new --file "$T/ann/roots/conf"`,
	} {
		s.refuses(manifest, "refusing to follow the symbolic link")
	}
	s.Converge(`__file "$T/ann/own/a"; __directory "$T/ann/own/d/e" --parents; __file "$T/ann/own/d/e/f"; __line new --line new --file "$T/system/conf"`)
	s.PrintsWords("ls ann/mine ann/mine/d/e; cat sys/conf", "ann/mine: a d ann/mine/d/e: f precious new")
}

const bindDisk = `mkdir -p disk "d/m [1] 2"; echo precious >disk/f; touch d/f; mount -o bind disk "d/m [1] 2"`

func removalSparesMounts(s *site) {
	s.Sh(bindDisk + "; mkdir d2")
	for _, manifest := range []string{
		`__directory "$T/d" --state absent`,
		`__directory "$T/d/m [1] 2" --state absent`,
		`__tree "$T/d" --state absent`,
		`__file "$T/d" --force`,
		`__link "$T/d" --type symbolic --source x --force`,
	} {
		s.refuses(manifest, "a file system is mounted at")
	}
	s.Write("files/tree/new", "new")
	s.Converge(`__directory "$T/d2" --state absent; __tree "$T/d" --source "$__files/tree" --purge`)
	s.Converge(`__directory "$T/d" --owner 4000 --mode 0750 --recursive`)
	s.PrintsWords("ls d; stat -c '%u %a' d/new disk disk/f", "m [1] 2 new 4000 750 0 755 0 644")
}

func recursiveLooksInside(s *site) {
	const manifest = `__directory "$T/d" --owner 4000 --group 4000 --mode u=rwX,g=rX,o= --recursive
		__file "$T/d/roots" --owner 0 --mode 0600; __file "$T/d/later"`
	s.Converge(manifest)
	s.Sh("mkdir d/sub; touch outside d/sub/f d/sub/x; chmod 700 d/sub/x; ln -s ../../outside d/sub/l")
	s.Check(manifest).Exits(3)
	s.Converge(manifest)
	s.PrintsWords("stat -c '%u %a' d/sub d/sub/f d/sub/x d/roots outside", "4000 750 4000 640 4000 750 0 600 0 644")
	s.Sh("chmod o+r d/sub/f")
	s.convergesWith(manifest, "__directory$T/d:chmod -R 'u=rwX,g=rX,o='")
	s.Converge(`__file "$T/d/first"; require="__file$T/d/first" __directory "$T/d" --owner 4000 --recursive`)
	s.PrintsWords("stat -c %u d/first", "4000")
}

func absentPaths(s *site) {
	s.Sh("mkdir -p d/sub other; touch d/f; ln -s d alias")
	for _, inner := range []string{`__directory "$T/d/sub"`, `__file "$T/alias/f"`, `__line l --line l --file "$T/d/f"`} {
		s.refuses(`__directory "$T/d" --state absent; `+inner, "conflict")
		s.refuses(inner+`; __directory "$T/d" --state absent`, "conflict")
	}
	s.refuses(`__directory "$T/new" --state absent; __directory "$T/new/sub" --parents`, "conflict")
	s.refuses(`__link "$T/l" --type symbolic`, "--source")
	s.Sh("ln -s loop loop")
	s.Converge(`__link "$T/loop" --type symbolic --source other`)
}

func foreignWorkDirectory(s *site) {
	s.Sh("mkdir hers state.state group anyone sys; chown 4000 hers state.state; chmod 770 group; chmod 777 anyone; ln -s sys link; chown -h 4000 link")
	s.Manifest(`__file "$T/f"`)
	for _, dir := range []string{"hers", "hers/below", "state", "group", "anyone/below", "link"} {
		s.Config("--remote-out-dir", s.target+"/"+dir).Exits(1).Contains("refusing the work or state directory")
	}
	s.Config("--check", "--remote-out-dir", s.target+"/hers").Exits(1).Contains("belongs to another user")
	s.PrintsWords("find . -mindepth 2", "")
	s.Config("--remote-out-dir", s.target+"/group/below").Exits(0)
}

func writePathOfScripts(s *site) {
	s.Sh(plantLinks + "; " + bindDisk + "; echo new >new; chmod 640 sys/conf")
	s.Write("type/__do/parameter/required", "code")
	s.Write("type/__do/gencode-remote", `. "$__cdist_library"`, "emit_write_path", `emit cd "$T"`, `assign cdist_home "$T"`, `cat "$__object/parameter/code"`)
	for _, code := range []string{"cdist_install new ann/app/conf", "cdist_remove_tree ann/app/sub", "cdist_find ann/app -print", "cdist_enter chain/x/y"} {
		s.refuses("__do it --code '"+code+"'", "refusing to follow the symbolic link")
	}
	s.refuses("__do it --code 'cdist_remove_tree d/'", "a file system is mounted at")
	s.Apply(`__do it --code 'cdist_install new system/conf; cdist_install new ann/own/f 4000 0644
		cdist_remove_tree system/sub; cdist_find d -exec chown -h 4000 {} +'`).Exits(0)
	s.PrintsWords("cat sys/conf ann/mine/f; ls -A sys; stat -c '%u %a' sys/conf ann/mine/f d/f disk disk/f", "new new conf link 0 640 4000 644 4000 644 0 755 0 644")
	s.Cdist("bucket", "show", s.Name, s.target+"/sys/conf").Exits(0).Contains("precious")
}
