package providers

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

func eachAccountProvider(t *testing.T, test func(s *site)) {
	for name, start := range map[string]func(testing.TB) *site{
		"shadow":  debian,
		"busybox": busyBox,
		"pw": func(t testing.TB) *site {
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
			if used := s.Sh("cat /tmp/calls 2>/dev/null || :") != ""; used != (name == "pw") {
				t.Errorf("pw was called: %t", used)
			}
		})
	}
}

func TestAccountsFromCreationToRemoval(t *testing.T) {
	eachAccountProvider(t, func(s *site) {
		const tables = "cat /etc/passwd /etc/shadow /etc/group"
		before := s.Sh(tables)
		// The order of the calls is the wrong one, both ways.
		s.changeOnce("__user_groups carol --group two --group one",
			`__user carol --uid 04401 --gid 4400 --home /home/carol/ --create-home --shell /bin/sh --comment 'O'\''Neil \n $(id)'`,
			"__group staffers --gid 4400", "__group one --gid 4501", "__group two --gid 4502")
		s.PrintsWords("grep ^carol: /etc/passwd; id -G carol; stat -c %u:%g /home/carol",
			`carol:x:4401:4400:O'Neil \n $(id):/home/carol:/bin/sh 4400 4501 4502 4401:4400`)
		e2e.Matches(s.T, s.Messages(), "^__user/carol:add$")
		s.Check("__user carol --gid staffers", "__user_groups carol --group one --group staffers --group one").Exits(0)
		s.Check(s.resource("__user"), s.resource("__group"), s.resource("__user_groups")).Exits(0)

		output := s.changeOnce("__user carol --uid 4402 --comment '' --shell /bin/false", "__group staffers --gid 4410",
			"__user_groups leave --user carol --group one --state absent", "__user_groups stay --user carol --group two")
		e2e.Matches(s.T, output, "shell: /bin/sh -> /bin/false")
		e2e.Matches(s.T, s.Messages(), "^__user/carol:mod$", "^__group/staffers:change gid 4410 4400\n__group/staffers:mod$")
		s.PrintsWords("grep ^carol: /etc/passwd; id -G carol; stat -c %u /home/carol", "carol:x:4402:4410::/home/carol:/bin/false 4410 4502 4402")

		s.changeOnce("for g in staffers one two; do __group $g --state absent; done",
			"__user carol --gid staffers --state absent --remove-home", "__user_groups carol --group two --state absent")
		e2e.Matches(s.T, s.Messages(), "^__user/carol:userdel -r$", "^__group/one:remove$")
		s.Sh("[ ! -e /home/carol ]")
		if after := s.Sh(tables); after != before {
			s.T.Errorf("the account files were\n%s\nand are\n%s", before, after)
		}
	})
}

func TestUserAndItsOwnGroup(t *testing.T) {
	eachAccountProvider(t, func(s *site) {
		s.changeOnce("__user dave", "__group dave --gid 4600", "__user erin")
		s.PrintsWords("id -g dave; id -gn erin", "4600 erin")
		s.changeOnce("__group dave --state absent", "__user dave --state absent", "__user erin --state absent")
		s.PrintsWords("grep -E '^(dave|erin):' /etc/passwd /etc/group || :", "")
		s.Apply("__user dave --gid nowhere").Exits(1).Matches("nowhere")
		s.Apply("__user dave --comment 'a:b'").Exits(1).Matches("--comment")
		s.Apply("__user a:b").Exits(1).Matches("no valid name")
		s.Apply("__user_groups a --user dave --group one", "__user_groups b --user dave --group one --state absent").Exits(1).Matches("dave in one")
	})
}

func TestSystemAccounts(t *testing.T) {
	for _, start := range []func(testing.TB) *site{debian, busyBox} {
		s := start(t)
		s.changeOnce("__user daemon2 --system", "__group daemons --system")
		s.PrintsWords(`awk -F: '/^daemon[2s]:/ { print ($3 < 1000) }' /etc/passwd /etc/group`, "1 1 1")
	}
}

func TestPasswordsStaySecret(t *testing.T) {
	eachAccountProvider(t, func(s *site) {
		s.Sh(`for tool in useradd usermod groupadd groupmod; do
			[ -x /usr/sbin/$tool ] || continue
			printf '#!/bin/sh\necho "$*" >>/tmp/arguments\nexec /usr/sbin/%s "$@"\n' $tool >/usr/local/sbin/$tool
			chmod 755 /usr/local/sbin/$tool
		done`)
		seen := s.changeOnce(`__user carol --password '$6$first$hush'`, `__group club --password '$6$first$hush'`)
		seen += s.changeOnce(`__user carol --password '$6$second$hush'`, `__group club --password '$6$second$hush'`) + treeOf(s)
		s.PrintsWords(`cat /etc/shadow /etc/gshadow /etc/group 2>/dev/null | grep hush | cut -d: -f1,2`, "carol:$6$second$hush club:$6$second$hush")
		seen += s.changeOnce("__user carol --shell /bin/false") + treeOf(s) + s.resource("__user", "carol")
		seen += s.Sh("cat /tmp/arguments /tmp/calls 2>/dev/null || :")
		for line := range strings.Lines(seen) {
			if strings.Contains(line, "hush") {
				s.T.Errorf("a hash shows in %q", line)
			}
		}
	})
}

// treeOf gives the content of all files that the last change has left.
func treeOf(s *site) string {
	var all strings.Builder
	err := filepath.WalkDir(s.Out, func(path string, entry fs.DirEntry, err error) error {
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
		s.T.Fatal(err)
	}
	return all.String()
}

func TestPurgeSparesSystemAccounts(t *testing.T) {
	eachAccountProvider(t, func(s *site) {
		kept := []string{"__user carol --gid one", "__group one", "__group two", "__user_groups carol --group two"}
		s.change(append(kept, "__user mallory", "__group three", "__group four", "__user_groups more --user carol --group three")...)
		const system = `awk -F: '$3 < 1000 || $3 >= 60000 { print $1 }' /etc/passwd /etc/group`
		before := strings.Join(strings.Fields(s.Sh(system)), " ")
		s.changeOnce(append(kept, "__purge users --type __user", "__purge memberships --type __user_groups",
			"require='__purge/users __purge/memberships' __purge groups --type __group --keep four")...)
		s.PrintsWords(system, before)
		s.PrintsWords(`id -Gn carol; awk -F: '$3 >= 1000 && $3 < 60000 { print $1 }' /etc/passwd /etc/group`, "one two carol one two four")
	})
}

func TestMembershipsWithBSDUsermod(t *testing.T) {
	t.Parallel()
	s := debian(t)
	s.Sh("useradd carol")
	s.pretend("OpenBSD")
	s.Host.Install("testdata/fake/usermod", "/usr/local/sbin/usermod", 0o755)
	s.changeOnce("__user_groups carol --group adm --group tty --group disk")
	s.changeOnce("__user_groups carol --group tty --state absent")
	s.PrintsWords("id -Gn carol", "carol adm disk")
}

func TestUsersOfADirectoryService(t *testing.T) {
	t.Parallel()
	s := debian(t)
	s.Host.WriteFile("/usr/local/bin/getent", `#!/bin/sh
case $* in
passwd*remote*) printf '%s\n' 'corp\remote:*:7001:7000::/home/remote:/bin/sh' ;;
group*7000* | group*remotes*) echo 'remotes:*:7000:' ;;
*) exit 2 ;;
esac
`)
	s.Sh("chmod 755 /usr/local/bin/getent")
	s.Check(`__user 'corp\remote' --gid remotes`, "__group remotes --gid 7000", `__user "it's; touch x" --state absent`).Exits(0)
}

func TestBusyBoxKeepsWhatIsNotTheUsers(t *testing.T) {
	t.Parallel()
	s := busyBox(t)
	s.Sh("mkdir /srv; touch /srv/data /etc/passwd+")
	s.Apply("__user carol --home /srv").Exits(1).Matches(`/etc/passwd\+`)
	s.Sh("rm /etc/passwd+")
	s.changeOnce("__user carol --home /srv")
	s.changeOnce("__user carol --state absent --remove-home")
	s.PrintsWords("ls /srv; stat -c %a /etc/shadow /etc/passwd", "data 600 644")
}

func TestHostOfCdist7HasNothingToDo(t *testing.T) {
	testhost.Need(t, "/usr/bin/cdist")
	s := withApt(t)
	s.Sh("apt-get update")
	manifest := []string{
		"export CDIST_ORDER_DEPENDENCY=on", "__package cattle", "__package ant --version 1.0-1", "__package bee --state absent",
		"__group club --gid 4400 --password hash", "__user carol --gid club --home /home/carol/ --password '$6$a$b' --comment 'C C' --system",
		"__user_groups carol --group club --group adm",
	}
	s.Manifest(manifest...)
	e2e.Start(t, s.Command("/usr/bin/cdist", "config", "-c", s.Dir, s.Name)).Exits(0)
	s.Check(manifest...).Exits(0)
}

func TestEmptyAndLockedPasswords(t *testing.T) {
	eachAccountProvider(t, func(s *site) {
		s.changeOnce("__user carol --password ''", "__user dave --password '*'")
		s.PrintsWords("grep -E '^(carol|dave):' /etc/shadow | cut -d: -f1,2", "carol: dave:*")
	})
}

func TestExpiryAndLock(t *testing.T) {
	for name, start := range map[string]func(testing.TB) *site{"shadow": debian, "busybox": busyBox} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t)
			becomes := func(parameters, hash, day string) {
				t.Helper()
				s.changeOnce("__user carol " + parameters)
				if day != "" {
					day = strings.TrimSpace(s.Sh("echo $(($(date -u -d " + day + " +%s) / 86400))"))
				}
				s.Prints("grep ^carol: /etc/shadow | cut -d : -f 2,8", hash+":"+day+"\n")
			}
			becomes("--expires 2032-02-29 --locked no", "*", "2032-02-29")
			becomes("--expires 2100-03-01 --locked yes --password hash", "!hash", "2100-03-01")
			becomes("--expires 1970-01-02 --locked yes --password other", "!other", "1970-01-02")
			becomes("--expires never --locked no", "other", "")
			becomes("--expires 2029-12-31 --locked yes", "!other", "2029-12-31")
			becomes("--password other --locked no", "other", "2029-12-31")
			s.Apply("__user carol --expires 2100-02-29").Exits(1).Contains("28 days")
			s.Apply("__user carol --password '!' --locked no").Exits(1).Contains("change one of them")
		})
	}
}
