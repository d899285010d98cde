package faults

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cdist/internal/shell"
	"cdist/internal/testhost"
)

// code makes the file "sprung" in the current directory or in $C if a shell reads
// it, however it is quoted, and changes a terminal's title if it is printed.
const code = "$(touch sprung)`touch sprung`';touch sprung;'\";touch sprung;\" \x1b]0;x\a"

// climb leads from anywhere to $C/sprung.
var climb = strings.Repeat("../", 20) + "..$C/sprung"

// unsprung checks that no trap went off, on either side.
func (s *scene) unsprung(runs ...*run) {
	s.t.Helper()
	dirs := []string{s.base}
	if s.box != nil {
		dirs = append(dirs, s.path(s.base), s.path("/root"), s.path(s.work), s.path(s.work+".state"))
	} else {
		dirs = append(dirs, s.server.Dir)
	}
	for _, dir := range dirs {
		for _, name := range below(dir) {
			if filepath.Base(name) == "sprung" {
				s.t.Errorf("a trap made %s/%s", dir, name)
			}
		}
	}
	for _, r := range runs {
		if strings.ContainsAny(r.output(), "\x1b\a") {
			s.t.Errorf("control characters reached the terminal:\n%q", r.output())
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
	s.onTarget("rm -f /etc/os-release /etc/debian_version /usr/bin/lsb_release")
	s.put("/etc/os-release", "ID="+climb+"\nNAME="+code+"\nVERSION_ID="+code+"\n")
	for _, name := range []string{code, "-rf", "a\nb", "*"} {
		s.put("$T/tree/"+name, code)
		s.put("$T/owned/"+name, code)
	}
	s.put("$T/"+code+"/settings", code+"=x\n"+climb+"=x\nkept=old\n")
	must(t, os.Symlink(code, s.path("$T/link")))
	s.put("$T/answer", code+"\n"+climb+"\n")
	s.put("$T/records", "id="+code+"\ncolour="+code+"\n\nid="+climb+"\ncolour=x\n\nid=kept\ncolour="+code+"\n")

	writeFile(t, s.expand("$C/sprung.yaml"), "secret: outside\n")
	s.site("hiera.yaml", "version: 5", "hierarchy:", "  - name: site", `    path: "%{facts.site}.yaml"`)
	s.manifest("cdist lookup secret")
	s.refuse().says("no file under")
	s.site("hiera.yaml", "version: 5", "hierarchy:", "  - name: all", "    path: all.yaml")
	s.site("data/all.yaml", "secret: inside", `echo: "%{facts.text}"`)
	s.site("functions/trap", ": >$C/sprung")
	s.site("files/template", `{{fact "role"}} {{fact "text"}} {{lookup "secret"}} {{lookup "echo"}}`)
	s.site("files/tree/wanted", "x")
	s.site("explorer/answer", "cat $T/answer")
	s.site("type/__copy/explorer/answer", "cat $T/answer; cat $T/answer >&2")
	s.site("type/__copy/manifest", `__file $T/copy --source - <"$__object/explorer/answer"`)
	s.site("type/__stock/attributes/colour", "The colour.", "", "Property: yes")
	s.site("type/__stock/provider/plain/instances", "cat $T/records")
	for _, script := range []string{"create", "flush", "destroy"} {
		s.site("type/__stock/provider/plain/"+script, `printf '%s\n' "$__object_id" >>$C/`+script, `echo "printf 'id=kept\ncolour=red\n' >$T/records"`)
	}
	s.manifest(
		"__file $T/rendered --template $S/files/template",
		`__line role --file $T/lines --line "$(cdist fact role)"`,
		"__copy one",
		"__tree $T/tree --source $S/files/tree --purge",
		"__directory $T/owned --owner daemon --recursive",
		"__key_value kept --file $T/link/settings --delimiter = --value new",
		"__stock kept --colour red",
		"__purge stock --type __stock")

	dry := s.apply("--dry-run", "-vvv")
	must(t, os.Remove(s.expand("$C/destroy")))
	s.cdist("facts", "-c", "$S", s.host).exits(0)
	// The listing is meant to be pasted into a manifest.
	_, listing, _ := strings.Cut(s.cdist("resource", "-c", "$S", s.host, "__stock").exits(0).output(), "\n__stock")
	s.onController(`cd $C; __stock() { printf '%s\n' "$@" >>pasted; }; __stock` + listing)
	if pasted, _ := os.ReadFile(s.expand("$C/pasted")); strings.Count(string(pasted), code+"\n") != 3 {
		t.Errorf("the listing declares %q", pasted)
	}
	s.unsprung(dry, s.apply("--diff", "-vvv"), s.cdist("bucket", "list", s.host).exits(0))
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
	s.site("type/__explores/explorer/state", "cat $T/answer >&2; exit 1")
	s.code("__runs", "cat $T/answer; cat $T/answer >&2; exit 1")
	s.manifest("__explores one", "__runs one")
	s.unsprung(s.refuse("--keep-going", "-vvv").says("touch sprung"), s.refuse("--keep-going", "--json"))
}

func TestCopyFromTheTargetStaysInItsDirectory(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.put("$T/dir/"+code, "x")
	s.site("type/__fetch/gencode-local", `echo '$__remote_copy -r "$__target_host:$T/dir" $C/fetched'`)
	s.manifest("__fetch one")
	s.unsprung(s.apply())
	s.holds("$C/fetched", code)
}

func TestOddIDsStayText(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.site("type/__note/explorer/id", `printf '%s\n' "$__object_id"`)
	s.site("type/__note/gencode-remote", `[ "$(cat "$__object/explorer/id")" = "$__object_id" ]`, `echo 'printf x >>"$T/$__object_id"'`)
	s.site("type/__note/gencode-refresh", `echo 'printf r >>"$T/$__object_id"'`)
	ids := []string{code, "a\ntouch sprung", "*", "a b", `back\`, "CDIST_END", "%s%n", "#"}
	var manifest, names []string
	for _, id := range ids {
		manifest = append(manifest, shell.Join("__note", id), shell.Join("__file", "$T/file"+id, "--notify", "__note/"+id))
		names = append(names, id, "file"+id)
	}
	s.manifest(manifest...)
	s.unsprung(s.apply("-vvv"), s.cdist("graph", s.host).exits(0))
	s.holds("$T", names...)
	for _, id := range ids {
		s.has("$T/"+id, "xr")
	}
	for _, id := range []string{climb, "a/../../sprung", "a/.cdist-object/sprung"} {
		s.manifest(shell.Join("__note", id))
		s.unsprung(s.refuse().says("leads out of its directory|reserved name"))
	}
	s.tidy()
}

func TestOddHostNamesAreRefused(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.manifest("__file $T/file")
	// Should a name get through, this transport leads nowhere but to the trap.
	s.site("files/transport", ": >$C/sprung")
	for _, name := range []string{climb, "..", "../sprung", "a/b", code, "a b", "-oUser=x", "../sprung@" + s.host, "$(touch sprung)@" + s.host} {
		r := s.cdist("config", "-c", "$S", "--remote-exec", "sh $S/files/transport", "--", name)
		if r.wait() == 0 {
			t.Errorf("%q was accepted", name)
		}
		s.unsprung(r.says("invalid host"))
		for _, args := range [][]string{{"explain", "--", name, "__file/x"}, {"graph", "--", name}} {
			if r := s.cdist(args...); r.wait() == 0 {
				t.Errorf("%q was accepted", args)
			}
		}
	}
	s.holds("$T")
}

func TestExportedValuesStayText(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	collector := testhost.StartServer(t, s.base+"/home", testhost.ServerOptions{Name: "collector"})
	s.put("$C/answer", code)
	s.site("explorer/answer", "cat $C/answer")
	s.manifest(`answer=$(cat "$__global/explorer/answer")`,
		`if [ "$__target_host" = collector ]; then cdist collect __line; cdist collect __file; exit; fi`,
		`__line "$answer" --file $T/lines --line "$answer" --export`,
		`__file "$T/$answer" --source - --export <"$__global/explorer/answer"`)
	exported := s.apply("-vvv")
	s.holds("$T")
	s.host = collector.Name
	s.unsprung(exported, s.apply("-vvv", "--diff"))
	s.has("$T/lines", code+"\n")
	s.has("$T/"+code, code)
	if slices.Contains(below(collector.Dir), "sprung") {
		t.Error("the collector ran an exported value")
	}
}
