package providers

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cdist/internal/testhost"
)

func eachAccountProvider(t *testing.T, test func(s *scene)) {
	for name, start := range map[string]func(testing.TB) *scene{
		"shadow":  debian,
		"busybox": busyBox,
		"pw": func(t testing.TB) *scene {
			s := debian(t)
			s.pretend("FreeBSD")
			s.fake("pw", "pw")
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t)
			test(s)
			if used := s.Run("cat /tmp/calls 2>/dev/null || :") != ""; used != (name == "pw") {
				t.Errorf("pw was called: %t", used)
			}
		})
	}
}

func TestAccountsFromCreationToRemoval(t *testing.T) {
	eachAccountProvider(t, func(s *scene) {
		const tables = "cat /etc/passwd /etc/shadow /etc/group"
		before := s.Run(tables)
		// The order of the calls is the wrong one, both ways.
		s.settle("__user_groups carol --group two --group one",
			`__user carol --uid 04401 --gid 4400 --home /home/carol/ --create-home --shell /bin/sh --comment 'O'\''Neil \n $(id)'`,
			"__group staffers --gid 4400", "__group one --gid 4501", "__group two --gid 4502")
		s.prints("grep ^carol: /etc/passwd; id -G carol; stat -c %u:%g /home/carol",
			`carol:x:4401:4400:O'Neil \n $(id):/home/carol:/bin/sh 4400 4501 4502 4401:4400`)
		s.matches(s.messages(), "^__user/carol:add$")
		s.agrees("__user carol --gid staffers", "__user_groups carol --group one --group staffers --group one")
		s.agrees(s.cdist(0, "resource", "__user"), s.cdist(0, "resource", "__group"), s.cdist(0, "resource", "__user_groups"))

		output := s.settle("__user carol --uid 4402 --comment '' --shell /bin/false", "__group staffers --gid 4410",
			"__user_groups leave --user carol --group one --state absent", "__user_groups stay --user carol --group two")
		s.matches(output, "shell: /bin/sh -> /bin/false")
		s.matches(s.messages(), "^__user/carol:mod$", "^__group/staffers:change gid 4410 4400\n__group/staffers:mod$")
		s.prints("grep ^carol: /etc/passwd; id -G carol; stat -c %u /home/carol", "carol:x:4402:4410::/home/carol:/bin/false 4410 4502 4402")

		s.settle("for g in staffers one two; do __group $g --state absent; done",
			"__user carol --gid staffers --state absent --remove-home", "__user_groups carol --group two --state absent")
		s.matches(s.messages(), "^__user/carol:userdel -r$", "^__group/one:remove$")
		s.Run("[ ! -e /home/carol ]")
		if after := s.Run(tables); after != before {
			s.t.Errorf("the account files were\n%s\nand are\n%s", before, after)
		}
	})
}

func TestUserAndItsOwnGroup(t *testing.T) {
	eachAccountProvider(t, func(s *scene) {
		s.settle("__user dave", "__group dave --gid 4600", "__user erin")
		s.prints("id -g dave; id -gn erin", "4600 erin")
		s.settle("__group dave --state absent", "__user dave --state absent", "__user erin --state absent")
		s.prints("grep -E '^(dave|erin):' /etc/passwd /etc/group || :", "")
		s.refuses("nowhere", "__user dave --gid nowhere")
		s.refuses("--comment", "__user dave --comment 'a:b'")
		s.refuses("no valid name", "__user a:b")
		s.refuses("dave in one", "__user_groups a --user dave --group one", "__user_groups b --user dave --group one --state absent")
	})
}

func TestSystemAccounts(t *testing.T) {
	for _, start := range []func(testing.TB) *scene{debian, busyBox} {
		s := start(t)
		s.settle("__user daemon2 --system", "__group daemons --system")
		s.prints(`awk -F: '/^daemon[2s]:/ { print ($3 < 1000) }' /etc/passwd /etc/group`, "1 1 1")
	}
}

func TestPasswordsStaySecret(t *testing.T) {
	eachAccountProvider(t, func(s *scene) {
		s.Run(`for tool in useradd usermod groupadd groupmod; do
			[ -x /usr/sbin/$tool ] || continue
			printf '#!/bin/sh\necho "$*" >>/tmp/arguments\nexec /usr/sbin/%s "$@"\n' $tool >/usr/local/sbin/$tool
			chmod 755 /usr/local/sbin/$tool
		done`)
		seen := s.settle(`__user carol --password '$6$first$hush'`, `__group club --password '$6$first$hush'`)
		seen += s.settle(`__user carol --password '$6$second$hush'`, `__group club --password '$6$second$hush'`) + treeOf(s)
		s.prints(`cat /etc/shadow /etc/gshadow /etc/group 2>/dev/null | grep hush | cut -d: -f1,2`, "carol:$6$second$hush club:$6$second$hush")
		seen += s.settle("__user carol --shell /bin/false") + treeOf(s) + s.cdist(0, "resource", "__user", "carol")
		seen += s.Run("cat /tmp/arguments /tmp/calls 2>/dev/null || :")
		for line := range strings.Lines(seen) {
			if strings.Contains(line, "hush") {
				s.t.Errorf("a hash shows in %q", line)
			}
		}
	})
}

// treeOf gives the content of all files that the last change has left.
func treeOf(s *scene) string {
	var all strings.Builder
	err := filepath.WalkDir(s.out(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		for line := range strings.Lines(string(content)) {
			all.WriteString(path + ": " + line + "\n")
		}
		return err
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return all.String()
}

func TestPurgeSparesSystemAccounts(t *testing.T) {
	eachAccountProvider(t, func(s *scene) {
		kept := []string{"__user carol --gid one", "__group one", "__group two", "__user_groups carol --group two"}
		s.change(append(kept, "__user mallory", "__group three", "__group four", "__user_groups more --user carol --group three")...)
		const system = `awk -F: '$3 < 1000 || $3 >= 60000 { print $1 }' /etc/passwd /etc/group`
		before := strings.Join(strings.Fields(s.Run(system)), " ")
		s.settle(append(kept, "__purge users --type __user", "__purge memberships --type __user_groups",
			"require='__purge/users __purge/memberships' __purge groups --type __group --keep four")...)
		s.prints(system, before)
		s.prints(`id -Gn carol; awk -F: '$3 >= 1000 && $3 < 60000 { print $1 }' /etc/passwd /etc/group`, "one two carol one two four")
	})
}

func TestMembershipsWithBSDUsermod(t *testing.T) {
	t.Parallel()
	s := debian(t)
	s.Run("useradd carol")
	s.pretend("OpenBSD")
	s.Install("testdata/fake/usermod", "/usr/local/sbin/usermod", 0o755)
	s.settle("__user_groups carol --group adm --group tty --group disk")
	s.settle("__user_groups carol --group tty --state absent")
	s.prints("id -Gn carol", "carol adm disk")
}

func TestUsersOfADirectoryService(t *testing.T) {
	t.Parallel()
	s := debian(t)
	s.WriteFile("/usr/local/bin/getent", `#!/bin/sh
case $* in
passwd*remote*) printf '%s\n' 'corp\remote:*:7001:7000::/home/remote:/bin/sh' ;;
group*7000* | group*remotes*) echo 'remotes:*:7000:' ;;
*) exit 2 ;;
esac
`)
	s.Run("chmod 755 /usr/local/bin/getent")
	s.agrees(`__user 'corp\remote' --gid remotes`, "__group remotes --gid 7000", `__user "it's; touch x" --state absent`)
}

func TestBusyBoxKeepsWhatIsNotTheUsers(t *testing.T) {
	t.Parallel()
	s := busyBox(t)
	s.Run("mkdir /srv; touch /srv/data /etc/passwd+")
	s.refuses(`/etc/passwd\+`, "__user carol --home /srv")
	s.Run("rm /etc/passwd+")
	s.settle("__user carol --home /srv")
	s.settle("__user carol --state absent --remove-home")
	s.prints("ls /srv; stat -c %a /etc/shadow /etc/passwd", "data 600 644")
}

func TestHostOfCdist7HasNothingToDo(t *testing.T) {
	testhost.Need(t, "/usr/bin/cdist")
	s := withApt(t)
	s.Run("apt-get update")
	manifest := []string{
		"export CDIST_ORDER_DEPENDENCY=on", "__package cattle", "__package ant --version 1.0-1", "__package bee --state absent",
		"__group club --gid 4400 --password hash", "__user carol --gid club --home /home/carol/ --password '$6$a$b' --comment 'C C' --system",
		"__user_groups carol --group club --group adm",
	}
	s.put("manifest/init", manifest...)
	if output, err := s.lab.Command("/usr/bin/cdist", "config", "-c", s.site, s.Name).CombinedOutput(); err != nil {
		t.Fatalf("cdist 7: %v\n%s", err, output)
	}
	s.agrees(manifest...)
}

func TestEmptyAndLockedPasswords(t *testing.T) {
	eachAccountProvider(t, func(s *scene) {
		s.settle("__user carol --password ''", "__user dave --password '*'")
		s.prints("grep -E '^(carol|dave):' /etc/shadow | cut -d: -f1,2", "carol: dave:*")
	})
}
