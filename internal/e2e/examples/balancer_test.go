package examples

import (
	"os"
	"strings"
	"testing"
	"time"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

// fetch gets the front page, and allows for a server that has only just been started.
func fetch(t *testing.T, host *testhost.Host) string {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		page, err := host.Command("busybox", "wget", "-qO-", "http://"+host.Address+":8080/").CombinedOutput()
		if err == nil || !strings.Contains(string(page), "refused") || time.Now().After(deadline) {
			return string(page)
		}
	}
}

func TestBalancer(t *testing.T) {
	t.Parallel()
	const config = "config -c . -I inventory "
	lab := testhost.NewLab(t)
	front := lab.BusyBox(testhost.HostOptions{Name: "front"})
	web1, web2 := lab.BusyBox(testhost.HostOptions{Name: "web1"}), lab.Debian(testhost.HostOptions{Name: "web2"})
	s := withExample(e2e.InLab(t, front), "balancer")
	// The hosts of a lab share one interface, so their facts cannot tell their addresses.
	e2e.WriteFile(t, s.Dir+"/hiera.yaml", "version: 5\nhierarchy: [{name: hosts, paths: ['%{trusted.certname}.yaml', common.yaml]}]\n")
	for _, host := range []*testhost.Host{front, web1, web2} {
		e2e.WriteFile(t, s.Dir+"/data/"+host.Name+".yaml", "backend::address: "+host.Address+"\nbalancer::address: "+host.Address+"\n")
	}
	const header = "# The pool shop. Managed by cdist.\n"
	member := func(host *testhost.Host) string { return "http://" + host.Address + ":8080/ # " + host.Name + "\n" }
	pid := func(host *testhost.Host) string { return strings.TrimSpace(host.ReadFile("/run/daemons/httpd/pid")) }

	t.Log("The balancer comes first in the inventory, before there is anything to collect.")
	cdist(s, config+"-A")
	e2e.Equal(t, fetch(t, web1), "Hello from web1.\n")
	e2e.Equal(t, fetch(t, web2), "Hello from web2.\n")
	e2e.Contains(t, fetch(t, front), "Hello from web")
	e2e.Equal(t, front.ReadFile("/etc/pool"), header+member(web1)+member(web2))
	cdist(s, config+"-A --check")
	e2e.Contains(t, cdist(s, "explain front __file/etc/pool"), "__member/web1", "__member/web2")
	e2e.Contains(t, cdist(s, "resource -c . front __daemon"), "__daemon httpd", front.Address)

	t.Log("--only content changes the pages, and leaves a stopped daemon to the next run.")
	e2e.WriteFile(t, s.Dir+"/data/common.yaml", "backend::greeting: Welcome\n")
	frontPID := pid(front)
	web1.Run("while kill " + pid(web1) + "; do sleep 0.05; done")
	cdist(s, config+"-t web --only content")
	e2e.Equal(t, web1.ReadFile("/srv/www/index.html"), "Welcome from web1.\n")
	web1.Run("test ! -e /proc/" + pid(web1))
	e2e.Equal(t, fetch(t, front), "Welcome from web2.\n")
	cdist(s, config+"-A")
	e2e.Equal(t, fetch(t, web1), "Welcome from web1.\n")
	e2e.Equal(t, pid(front), frontPID)

	t.Log("A retired host leaves the pool, and the balancer is restarted.")
	e2e.Must(t, os.Remove(s.Dir+"/inventory/web2"))
	cdist(s, "exports forget web2")
	cdist(s, config+"front")
	e2e.Equal(t, front.ReadFile("/etc/pool"), header+member(web1))
	front.Run("test ! -e /proc/" + frontPID)
	e2e.Equal(t, fetch(t, front), "Welcome from web1.\n")
	cdist(s, config+"-A --check")

	t.Log("The provider also replaces and stops a daemon.")
	e2e.WriteFile(t, s.Dir+"/replace", "__daemon httpd --command 'sleep 600'\n")
	cdist(s, "config -c . -i replace web2")
	e2e.Contains(t, cdist(s, "resource -c . web2 __daemon"), "sleep 600")
	sleeper := pid(web2)
	cdist(s, "resource -c . web2 __daemon httpd --state absent")
	web2.Run("test ! -e /run/daemons/httpd; test ! -e /proc/" + sleeper)
}
