package examples

import (
	"os"
	"strings"
	"testing"
	"time"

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
	s := newSite(t, "balancer")
	front := s.BusyBox(testhost.HostOptions{Name: "front"})
	web1, web2 := s.BusyBox(testhost.HostOptions{Name: "web1"}), s.Debian(testhost.HostOptions{Name: "web2"})
	// The hosts of a lab share one interface, so their facts cannot tell their addresses.
	write(t, s.dir+"/hiera.yaml", "version: 5\nhierarchy: [{name: hosts, paths: ['%{trusted.certname}.yaml', common.yaml]}]\n")
	for _, host := range []*testhost.Host{front, web1, web2} {
		write(t, s.dir+"/data/"+host.Name+".yaml", "backend::address: "+host.Address+"\nbalancer::address: "+host.Address+"\n")
	}
	const header = "# The pool shop. Managed by cdist.\n"
	member := func(host *testhost.Host) string { return "http://" + host.Address + ":8080/ # " + host.Name + "\n" }
	pid := func(host *testhost.Host) string { return strings.TrimSpace(host.ReadFile("/run/daemons/httpd/pid")) }

	t.Log("The balancer comes first in the inventory, before there is anything to collect.")
	s.cdist(config + "-A")
	wantEqual(t, fetch(t, web1), "Hello from web1.\n")
	wantEqual(t, fetch(t, web2), "Hello from web2.\n")
	wantParts(t, fetch(t, front), "Hello from web")
	wantEqual(t, front.ReadFile("/etc/pool"), header+member(web1)+member(web2))
	s.cdist(config + "-A --check")
	wantParts(t, s.cdist("explain front __file/etc/pool"), "__member/web1", "__member/web2")
	wantParts(t, s.cdist("resource -c . front __daemon"), "__daemon httpd", front.Address)

	t.Log("--only content changes the pages, and leaves a stopped daemon to the next run.")
	write(t, s.dir+"/data/common.yaml", "backend::greeting: Welcome\n")
	frontPID := pid(front)
	web1.Run("while kill " + pid(web1) + "; do sleep 0.05; done")
	s.cdist(config + "-t web --only content")
	wantEqual(t, web1.ReadFile("/srv/www/index.html"), "Welcome from web1.\n")
	web1.Run("test ! -e /proc/" + pid(web1))
	wantEqual(t, fetch(t, front), "Welcome from web2.\n")
	s.cdist(config + "-A")
	wantEqual(t, fetch(t, web1), "Welcome from web1.\n")
	wantEqual(t, pid(front), frontPID)

	t.Log("A retired host leaves the pool, and the balancer is restarted.")
	must(t, os.Remove(s.dir+"/inventory/web2"))
	s.cdist("exports forget web2")
	s.cdist(config + "front")
	wantEqual(t, front.ReadFile("/etc/pool"), header+member(web1))
	front.Run("test ! -e /proc/" + frontPID)
	wantEqual(t, fetch(t, front), "Welcome from web1.\n")
	s.cdist(config + "-A --check")

	t.Log("The provider also replaces and stops a daemon.")
	write(t, s.dir+"/replace", "__daemon httpd --command 'sleep 600'\n")
	s.cdist("config -c . -i replace web2")
	wantParts(t, s.cdist("resource -c . web2 __daemon"), "sleep 600")
	sleeper := pid(web2)
	s.cdist("resource -c . web2 __daemon httpd --state absent")
	web2.Run("test ! -e /run/daemons/httpd; test ! -e /proc/" + sleeper)
}
