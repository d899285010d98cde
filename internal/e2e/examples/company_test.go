package examples

import (
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

func TestCompany(t *testing.T) {
	t.Parallel()
	lab := testhost.NewLab(t)
	db := lab.Booted(testhost.HostOptions{Name: "db1"})
	webs := []*testhost.Host{lab.Booted(testhost.HostOptions{Name: "web1"}), lab.Booted(testhost.HostOptions{Name: "web2"})}
	s := withExample(e2e.InLab(t, db), "company")
	// The hosts of a lab share their ports, and have no name server.
	e2e.WriteFile(t, s.Dir+"/data/hosts/db1.yaml", "shop_database::address: "+db.Address+"\n")
	for _, web := range webs {
		e2e.WriteFile(t, s.Dir+"/data/hosts/"+web.Name+".yaml", "shop_web::address: "+web.Address+"\n")
		web.Run("echo " + db.Address + " db1 >>/etc/hosts")
	}
	serves := func(page string) {
		t.Helper()
		for _, web := range webs {
			e2e.Equal(t, web.Run(`python3 -c 'import urllib.request as u; print(u.urlopen("http://`+web.Address+`").read().decode(), end="")'`), page)
		}
	}
	edit := func(old, replacement string) {
		e2e.WriteFile(t, s.Dir+"/data/common.yaml", strings.Replace(e2e.ReadFile(t, s.Dir+"/data/common.yaml"), old, replacement, 1))
	}

	const password = `it's a "$ecret"`
	e2e.WriteFile(t, s.Dir+"/recipients", e2e.ReadFile(t, lab.Home+"/.ssh/id_ed25519.pub"))
	set := s.Command(s.Program, "secret", "set", "data/common.yaml", "db.password")
	set.Dir, set.Stdin = s.Dir, strings.NewReader(password+"\n")
	e2e.Start(t, set).Exits(0)

	first := s.Command(s.Program, "config", "-A", "--rollback", "--diff")
	first.Dir = s.Dir
	run := e2e.Start(t, first)
	<-run.Ended // Three installations may outlast the harness's patience on a slow machine.
	if output := run.Exits(0).Output(); strings.Contains(output, "ecret") {
		t.Errorf("the password is shown:\n%s", output)
	}
	serves("Welcome to the shop. Database: shop\n")
	cdist(s, "config -A --check")
	e2e.Contains(t, cdist(s, "run -t web -- systemctl is-active shop nginx"), "web1", "web2", "active")
	e2e.Contains(t, db.Run("id oncall"), "(sudo)")

	const deploy = "config -t web --batch 1 --max-failures 1 --rollback"
	edit("Welcome to the shop", "Sale")
	cdist(s, deploy)
	serves("Sale. Database: shop\n")

	edit("Sale", "Closed")
	edit("host: db1", "host: nowhere")
	broken := s.Command(s.Program, strings.Fields(deploy)...)
	broken.Dir = s.Dir
	e2e.Start(t, broken).Exits(1).Contains("web1: failed, rolled back", "web2: not started")
	serves("Sale. Database: shop\n")
}
