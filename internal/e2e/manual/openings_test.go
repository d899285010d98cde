package manual

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cdist/internal/e2e"
)

// starterSite runs `cdist init`, in a home whose settings take any host name for this machine.
// It returns the site, and a function that runs code there and gives the output.
func starterSite(t *testing.T) (string, func(code string) string) {
	t.Helper()
	home := t.TempDir()
	e2e.WriteFile(t, home+"/transport", "shift\nexec sh -c \"$*\"\n")
	e2e.WriteFile(t, home+"/.cdist.cfg", "[GLOBAL]\nremote_exec = sh "+home+"/transport\nremote_out_path = "+home+"/target\n")
	run(t, home, "cdist init site", "HOME="+home)
	site := home + "/site"
	return site, func(code string) string {
		t.Helper()
		return strings.ReplaceAll(run(t, site, code, "HOME="+home), site, "/site")
	}
}

// writeNamedBlocks saves each code block that names its file in a comment at its top.
func writeNamedBlocks(t *testing.T, site, page string) {
	t.Helper()
	name := regexp.MustCompile(`\A(?:#!.*\n)?# (hiera\.yaml|[a-z.]+/\S+)\n`)
	for _, block := range slices.Concat(codeBlocks(t, page, "yaml"), codeBlocks(t, page, "sh")) {
		if match := name.FindStringSubmatch(block); match != nil {
			e2e.WriteFile(t, filepath.Join(site, match[1]), block)
		}
	}
}

func wantOutput(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("the page says:\n%s\nbut its command prints:\n%s", want, got)
	}
}

func TestDataExample(t *testing.T) {
	site, sh := starterSite(t)
	writeNamedBlocks(t, site, "docs/data.md")
	e2e.WriteFile(t, site+"/facts.d/os.yaml", "os: {family: Debian}\n")
	sh("cdist lint")
	wantOutput(t, sh("cdist lookup packages --merge unique --host web1"), "nginx\ncurl\nless\n")
	wantOutput(t, sh("cdist lookup packages --host web1"), "nginx\n")
	commands, shown := session(t, "docs/data.md")
	wantOutput(t, sh(commands), shown)
}

func TestTemplateExample(t *testing.T) {
	site, sh := starterSite(t)
	e2e.WriteFile(t, site+"/files/chrony.conf", codeBlocks(t, "docs/templates.md", "text")[0])
	e2e.WriteFile(t, site+"/facts.d/name.yaml", "networking: {fqdn: web1.example.org}\n")
	sh("echo 'ntp::servers: [0.pool.ntp.org, 1.pool.ntp.org]' >>data/common.yaml")
	commands, shown := session(t, "docs/templates.md")
	wantOutput(t, sh(commands), shown)
}

func TestFunctionExample(t *testing.T) {
	site, sh := starterSite(t)
	writeNamedBlocks(t, site, "docs/functions.md")
	e2e.WriteFile(t, site+"/facts.d/cpus.yaml", "processors: {count: 3}\n")
	wantOutput(t, sh("cdist call --host web1 workers 4"), "12\n")
}
