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
	s.Converge(`__directory "$T/d2" --state absent`)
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
