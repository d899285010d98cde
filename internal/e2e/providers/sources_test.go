package providers

import (
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

func TestYumRepo(t *testing.T) {
	t.Parallel()
	testhost.Need(t, "dnf", "rpmbuild", "createrepo_c")
	s := debian(t)
	s.prepare("rpm.sh")
	s.Sh("rm /etc/yum.repos.d/*")
	const repo = "__yum_repo farm --name 'Farm $releasever' --baseurl file:///srv/repo --baseurl file:///srv/mirror --gpgcheck 0 --enabled"
	s.changeOnce(repo, "__package_yum ant")
	s.PrintsWords("dnf -q repolist | tail -n +2; "+installedRPMs, "farm Farm 1 ant-2.0-1.noarch")
	s.Apply(repo + " --option enabled=0").Exits(1).Contains("enabled is set twice")

	s.Manifest("__yum_repo farm --repositoryid barn --name Barn --baseurl file:///srv/repo --option enabled=0 --password hidden-text")
	if output := s.Config("--diff").Exits(0).Output(); strings.Contains(output, "hidden-text") {
		t.Errorf("the password is shown:\n%s", output)
	}
	s.PrintsWords("dnf -q repolist --all | tail -n +2", "barn Barn disabled")
	s.changeOnce("__yum_repo farm --state absent")
	s.Prints("ls /etc/yum.repos.d", "")
}

func TestPackageDpkg(t *testing.T) {
	s := withApt(t)
	// The files move to the controller, so that the index lacks the package.
	s.Sh(`cd /srv/repo; awk -v RS= -v ORS='\n\n' '!/^Package: (ant|owl)\n/' Packages >rest; mv rest Packages`)
	source := func(name string) string {
		e2e.WriteFile(t, s.Dir+"/files/"+name, s.Sh("cat /srv/repo/"+name))
		return ` --source "$__files/` + name + `"`
	}
	first, second := source("ant_1.0-1_all.deb"), source("ant_2.0-1_all.deb")
	both := []string{"__package_dpkg ant_2.0-1_all.deb" + second, "__package_dpkg owl_1.0-1.deb" + source("owl_1.0-1_all.deb")}
	s.Check(both...).Exits(3)
	s.changeOnce(both...)
	e2e.Matches(t, s.Messages(), "^__package_dpkg/ant_2.0-1_all.deb:installed$")
	s.PrintsWords(installedDebs+"; ls /var/cache/cdist-dpkg", "iiant=2.0-1 iigrass=1.0-1 iiowl=1.0-1")

	s.Apply("__package_dpkg ant_3_all.deb" + first).Exits(1).Contains("give the object the id ant_1.0-1_all.deb")
	s.changeOnce("__package_dpkg ant_1.0-1_all.deb" + first)
	s.Check("__package_dpkg ant_2.0-1_all.deb --state absent").Exits(0)
	s.changeOnce("__package_dpkg ant_1.0-1_all.deb --state absent")
	e2e.Contains(t, s.Messages(), "__package_dpkg/ant_1.0-1_all.deb:removed (--remove)")
	s.PrintsWords(installedDebs, "rcant=1.0-1 iigrass=1.0-1 iiowl=1.0-1")
	s.changeOnce("__package_dpkg ant_1.0-1_all.deb --state absent --purge-if-absent")
	s.PrintsWords(installedDebs, "iigrass=1.0-1 iiowl=1.0-1")
}
