package steps

import (
	"os"
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

const bootID = "/proc/sys/kernel/random/boot_id"

func TestRebootAndGoOn(t *testing.T) {
	t.Parallel()
	s := e2e.InLab(t, testhost.NewLab(t).Booted(testhost.HostOptions{}))
	s.Write("explorer/boot", "cat "+bootID)
	s.Write("files/boot.tmpl", `{{ fact "boot" }}`)
	s.Write("types/__by_manifest/manifest", `cdist fact boot | __file /srv/manifest --source -`)
	s.Write("types/__by_gencode/explorer/noted", "cat /srv/gencode 2>/dev/null || :")
	s.Write("types/__by_gencode/gencode-remote", `read -r boot <"$__global/explorer/boot"`, `grep -q $boot "$__object/explorer/noted" || echo "echo $boot >/srv/gencode"`)
	before := s.Sh("touch /run/reboot-required; cat " + bootID)
	s.Check(
		"__by_gencode before",
		"__file /srv/kernel --notify __reboot",
		"__reboot --if-exists /none --if-exists /run/reboot-required --notify __exec/after",
		"__by_manifest a", "__by_gencode a", `__file /srv/template --template "$__files/boot.tmpl"`,
		"__exec after --refresh-only --command 'ls /var/lib/cdist.state | grep -c ^lock >/srv/locks'",
		"__wait_for ssh --port 22", "__wait_for connect --port 22 --host "+s.Host.Address, "__file /run/volatile",
	).Exits(3).Contains("pending __reboot")
	s.Prints("cat "+bootID, before)

	s.Config().Exits(0)
	after := s.Sh("cat " + bootID)
	if after == before {
		t.Fatal("the host has not rebooted")
	}
	s.Prints("cd /srv; cat manifest gencode template locks /run/volatile", strings.Repeat(after, 3)+"1\n")
	s.Config("--check").Exits(0)
	s.Config().Exits(0)
	s.Prints("cat "+bootID, after)

	s.Flags = append(s.Flags, "--remote-exec", "ssh")
	s.Apply("__file /srv/other --notify __reboot", "__reboot", "__by_manifest a").Exits(0)
	s.Sh("grep -qf /srv/manifest " + bootID + "; ! cmp -s /srv/manifest /srv/template")
	s.Cdist("undo", s.Name).Exits(0)
	s.Prints("[ ! -e /srv/other ]; cat /srv/manifest", after)
}

// pretending gives a host without an init, whose `reboot` logs its call and runs the
// code. The file /boot_id stands in for the kernel's.
func pretending(t *testing.T, code string) *e2e.Site {
	t.Parallel()
	s := e2e.InLab(t, testhost.NewLab(t).BusyBox(testhost.HostOptions{Without: []string{"reboot"}}))
	s.Sh("cat " + bootID + " >/boot_id; mount --bind /boot_id " + bootID + "; : >/log")
	s.Host.WriteFile("/bin/reboot", "#!/bin/sh\necho reboot >>/log\n"+code+"\n")
	s.Sh("chmod +x /bin/reboot")
	return s
}

const newBoot = "cat /proc/sys/kernel/random/uuid >/boot_id"

func TestRebootOnceARun(t *testing.T) {
	s := pretending(t, newBoot)
	s.Check("__reboot --if-exists /log").Exits(3).Contains("__reboot/ (reboot)")
	s.Apply("__reboot").Exits(0)
	s.Write("types/__impure/manifest", "date >/dev/null", "__file /$__object_id --notify __reboot")
	s.Apply("__reboot", "__file /a --notify __reboot", "__file /b --notify __reboot").Exits(0)
	s.Cdist("undo", s.Name).Exits(0).Contains("__reboot", "a reboot is not repeated")
	s.PrintsWords("cat /log; [ ! -e /a ]", "reboot")

	s.Apply("__file /c --notify __reboot", "__reboot", "__exec e --command 'echo e >>/log' --creates /d", "__impure d").Exits(1).Contains("only once")
	s.PrintsWords("cat /log", "reboot reboot e")
	s.Config().Exits(0)
	s.Config().Exits(0)
	s.PrintsWords("cat /log", "reboot reboot e reboot")
}

func TestRebootThatFails(t *testing.T) {
	s := pretending(t, ". /act")
	s.Flags = append(s.Flags, "--keep-going")
	for _, c := range []struct{ act, timeout, says string }{
		{"echo not allowed >&2; exit 1", "1h", "not allowed"},
		{":", "1", "not come back from its reboot within 1s"},
		{": >/boot_id", "2", "not come back"},
	} {
		s.Host.WriteFile("/act", c.act+"\n")
		s.Apply("__file /a --notify __reboot", "__reboot --timeout "+c.timeout, "require=__reboot __file /b").Exits(1).Contains(c.says)
	}
	s.Sh("until [ ! -s /boot_id ]; do sleep 0.05; done")
	s.Config().Exits(1).Contains("no valid boot id", "not rebooted")
	s.PrintsWords("cat /log; ! ls /b 2>/dev/null", "reboot reboot reboot")
	s.Sh(newBoot)
	s.Host.WriteFile("/act", newBoot)
	s.Converge("__reboot")
	s.PrintsWords("cat /log", "reboot reboot reboot reboot")
}

func TestRebootWhoseCodeNeverEnds(t *testing.T) {
	s := pretending(t, newBoot+"; rm /var/lib/cdist.state/lock.*; sleep 600")
	s.Apply("__reboot --if-exists /log", "__file /a").Exits(0).Contains("2 changed")
}

func TestRebootByAnHeir(t *testing.T) {
	s := pretending(t, newBoot)
	s.Write("types/__restart/inherits", "__reboot")
	s.Write("types/__restart/gencode-remote", "echo 'echo heir >>/log'")
	s.Apply("__restart --if-exists /log").Exits(0)
	s.PrintsWords("cat /log", "reboot heir")
}

func TestRebootFindsTheLockTaken(t *testing.T) {
	s := pretending(t, "echo other >/var/lib/cdist.state/lock.$(cut -d ' ' -f 22 /proc/1/stat).1; "+newBoot)
	s.Apply("__reboot --if-exists /log", "__file /a").Exits(1).Contains("changed __reboot", "after the reboot: another run holds the lock")
	s.Sh("[ ! -e /a ]")
}

func TestInterruptEndsTheWaitForAReboot(t *testing.T) {
	s := pretending(t, ":")
	run := s.Apply("__reboot --if-exists /log --timeout 1h")
	s.Sh("until [ -s /log ]; do sleep 0.05; done")
	e2e.Must(t, run.Cmd.Process.Signal(os.Interrupt))
	run.Exits(130).Says("interrupted")
}

func TestRebootIsRefusedOnLocal(t *testing.T) {
	s := local(t)
	s.Apply(`__exec a --command 'echo a >>$T/log'`, `__reboot --if-exists $T --command 'echo reboot >>$T/log'`).Exits(1).Contains("refused on @local")
	logged(s, "")
	s.Config("--skip", "reboot").Exits(0)
	logged(s, "a")
}
