package faults

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/shell"
	"cdist/internal/testhost"
)

// code makes the file "sprung" in the current directory or in $C if a shell reads
// it, however it is quoted, and changes a terminal's title if it is printed.
const code = "$(touch sprung)`touch sprung`';touch sprung;'\";touch sprung;\" \x1b]0;x\a"

// climb leads from anywhere to $C/sprung.
var climb = strings.Repeat("../", 20) + "..$C/sprung"

// unsprung checks that no trap went off, on either side.
func (s *site) unsprung(runs ...*e2e.Run) {
	s.T.Helper()
	dirs := []string{s.Base}
	if s.Host != nil {
		dirs = append(dirs, s.path(s.Base), s.path("/root"), s.path(s.work), s.path(s.work+".state"))
	} else {
		dirs = append(dirs, s.Server.Dir)
	}
	for _, dir := range dirs {
		for _, name := range below(dir) {
			if filepath.Base(name) == "sprung" {
				s.T.Errorf("a trap made %s/%s", dir, name)
			}
		}
	}
	for _, r := range runs {
		if strings.ContainsAny(r.Output(), "\x1b\a") {
			s.T.Errorf("control characters reached the terminal:\n%q", r.Output())
		}
	}
}

func TestWhatATargetReturnsStaysData(t *testing.T) {
	t.Parallel()
	s := onDebian(t, testhost.HostOptions{})
	climb := s.expand(climb)
	s.put("/etc/cdist/facts.d/odd.txt", "role="+code+"\n"+climb+"=x\n"+code+"=x\n..=x\nsite="+climb+"\ntext=%{lookup('secret')} {{call \"trap\"}}\n")
	s.put("/etc/cdist/facts.d/"+code+".json", `{"`+climb+`": "x", "nested": {"../sprung": 1}}`)
	s.put("/etc/cdist/facts.d/"+code+".broken", "")
	// Debian's lsb_release runs os-release as shell, which is the target's own affair.
	s.Sh("rm -f /etc/os-release /etc/debian_version /usr/bin/lsb_release")
	s.put("/etc/os-release", "ID="+climb+"\nNAME="+code+"\nVERSION_ID="+code+"\n")
	for _, name := range []string{code, "-rf", "a\nb", "*"} {
		s.put("$T/tree/"+name, code)
		s.put("$T/owned/"+name, code)
	}
	s.put("$T/"+code+"/settings", code+"=x\n"+climb+"=x\nkept=old\n")
	e2e.Must(t, os.Symlink(code, s.path("$T/link")))
	s.put("$T/answer", code+"\n"+climb+"\n")
	s.put("$T/records", "id="+code+"\ncolour="+code+"\n\nid="+climb+"\ncolour=x\n\nid=kept\ncolour="+code+"\n")

	e2e.WriteFile(t, s.expand("$C/sprung.yaml"), "secret: outside\n")
	s.Write("hiera.yaml", "version: 5", "hierarchy:", "  - name: site", `    path: "%{facts.site}.yaml"`)
	s.Manifest("cdist lookup secret")
	s.Config().Exits(1).Says("no file under")
	s.Write("hiera.yaml", "version: 5", "hierarchy:", "  - name: all", "    path: all.yaml")
	s.Write("data/all.yaml", "secret: inside", `echo: "%{facts.text}"`)
	s.Write("functions/trap", ": >$C/sprung")
	s.Write("files/template", `{{fact "role"}} {{fact "text"}} {{lookup "secret"}} {{lookup "echo"}}`)
	s.Write("files/tree/wanted", "x")
	s.Write("explorer/answer", "cat $T/answer")
	s.Write("type/__copy/explorer/answer", "cat $T/answer; cat $T/answer >&2")
	s.Write("type/__copy/manifest", `__file $T/copy --source - <"$__object/explorer/answer"`)
	s.Write("type/__stock/attributes/colour", "The colour.", "", "Property: yes")
	s.Write("type/__stock/provider/plain/instances", "cat $T/records")
	for _, script := range []string{"create", "flush", "destroy"} {
		s.Write("type/__stock/provider/plain/"+script, `printf '%s\n' "$__object_id" >>$C/`+script, "echo :")
	}
	s.Manifest(
		"__file $T/rendered --template $S/files/template",
		`__line role --file $T/lines --line "$(cdist fact role)"`,
		"__copy one",
		"__tree $T/tree --source $S/files/tree --purge",
		"__directory $T/owned --owner daemon --recursive",
		"__key_value kept --file $T/link/settings --delimiter = --value new",
		"__stock kept --colour red",
		"__purge stock --type __stock")

	dry := s.Config("--dry-run", "-vvv").Exits(0)
	e2e.Must(t, os.Remove(s.expand("$C/destroy")))
	s.Cdist("facts", "-c", "$S", s.Name).Exits(0)
	// The listing is meant to be pasted into a manifest.
	_, listing, _ := strings.Cut("\n"+s.Cdist("resource", "-c", "$S", s.Name, "__stock").Exits(0).Stdout.String(), "\n__stock")
	s.onController(`cd $C; __stock() { printf '%s\n' "$@" >>pasted; }; __stock` + listing)
	if pasted, _ := os.ReadFile(s.expand("$C/pasted")); strings.Count(string(pasted), code+"\n") != 3 {
		t.Errorf("the listing declares %q", pasted)
	}
	s.unsprung(dry, s.Config("--diff", "-vvv").Exits(0), s.Cdist("bucket", "list", s.Name).Exits(0))
	text := `%{lookup('secret')} {{call "trap"}}`
	s.has("$T/rendered", code+" "+text+" inside "+text+"\n")
	s.has("$T/lines", code+"\n")
	s.has("$T/copy", code+"\n"+climb+"\n")
	s.has("$T/link/settings", code+"=x\n"+climb+"=x\nkept=new\n")
	s.holds("$T/tree", "wanted")
	if destroyed, _ := os.ReadFile(s.expand("$C/destroy")); strings.Count(string(destroyed), "\n") != 2 {
		t.Errorf("the records that were purged: %q", destroyed)
	}
}

func TestFailureOnTheTargetCannotDriveTheTerminal(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{Banner: code})
	s.put("$T/answer", code)
	s.Write("type/__explores/explorer/state", "cat $T/answer >&2; exit 1")
	s.code("__runs", "cat $T/answer; cat $T/answer >&2; exit 1")
	s.Manifest("__explores one", "__runs one")
	s.unsprung(s.Config("--keep-going", "-vvv").Exits(1).Says("touch sprung"), s.Config("--keep-going", "--json").Exits(1))
}

func TestCopyFromTheTargetStaysInItsDirectory(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.put("$T/dir/"+code, "x")
	s.Write("type/__fetch/gencode-local", `echo '$__remote_copy -r "$__target_host:$T/dir" $C/fetched'`)
	s.Manifest("__fetch one")
	s.unsprung(s.Config().Exits(0))
	s.holds("$C/fetched", code)
}

func TestOddIDsStayText(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.Write("type/__note/explorer/id", `printf '%s\n' "$__object_id"`)
	s.Write("type/__note/gencode-remote", `[ "$(cat "$__object/explorer/id")" = "$__object_id" ]`, `echo 'printf x >>"$T/$__object_id"'`)
	s.Write("type/__note/gencode-refresh", `echo 'printf r >>"$T/$__object_id"'`)
	ids := []string{code, "a\ntouch sprung", "*", "a b", `back\`, "CDIST_END", "%s%n", "#"}
	var manifest, names []string
	for _, id := range ids {
		manifest = append(manifest, shell.Join("__note", id), shell.Join("__file", "$T/file"+id, "--notify", "__note/"+id))
		names = append(names, id, "file"+id)
	}
	s.Manifest(manifest...)
	s.unsprung(s.Config("-vvv").Exits(0), s.Cdist("graph", s.Name).Exits(0))
	s.holds("$T", names...)
	for _, id := range ids {
		s.has("$T/"+id, "xr")
	}
	for _, id := range []string{climb, "a/../../sprung", "a/.cdist-object/sprung"} {
		s.Manifest(shell.Join("__note", id))
		s.unsprung(s.Config().Exits(1).Says("leads out of its directory|reserved name"))
	}
	s.tidy()
}

func TestOddHostNamesAreRefused(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.Manifest("__file $T/file")
	// Should a name get through, this transport leads nowhere but to the trap.
	s.Write("files/transport", ": >$C/sprung")
	for _, name := range []string{climb, "..", "../sprung", "a/b", code, "a b", "-oUser=x", "../sprung@" + s.Name, "$(touch sprung)@" + s.Name} {
		r := s.Cdist("config", "-c", "$S", "--remote-exec", "sh $S/files/transport", "--", name)
		if r.Status() == 0 {
			t.Errorf("%q was accepted", name)
		}
		s.unsprung(r.Says("invalid host"))
		for _, args := range [][]string{{"explain", "--", name, "__file/x"}, {"graph", "--", name}} {
			if r := s.Cdist(args...); r.Status() == 0 {
				t.Errorf("%q was accepted", args)
			}
		}
	}
	s.holds("$T")
}

func TestExportedValuesStayText(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	collector := testhost.StartServer(t, s.Base+"/home", testhost.ServerOptions{Name: "collector"})
	s.put("$C/answer", code)
	s.Write("explorer/answer", "cat $C/answer")
	s.Manifest(`answer=$(cat "$__global/explorer/answer")`,
		`if [ "$__target_host" = collector ]; then cdist collect __line; cdist collect __file; exit; fi`,
		`__line "$answer" --file $T/lines --line "$answer" --export`,
		`__file "$T/$answer" --source - --export <"$__global/explorer/answer"`)
	exported := s.Config("-vvv").Exits(0)
	s.holds("$T")
	s.Name = collector.Name
	s.unsprung(exported, s.Config("-vvv", "--diff").Exits(0))
	s.has("$T/lines", code+"\n")
	s.has("$T/"+code, code)
	if slices.Contains(below(collector.Dir), "sprung") {
		t.Error("the collector ran an exported value")
	}
}
