package filetypes

import (
	"testing"

	"cdist/internal/testhost"
)

func TestLinksAndMountsOfScriptTypes(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	for system, host := range map[string]*testhost.Host{"debian": f.lab.Debian(testhost.HostOptions{}), "busybox": f.lab.BusyBox(testhost.HostOptions{})} {
		t.Run(system, func(t *testing.T) {
			t.Parallel()
			scriptTypesRefuseLinks(f.site(t, host), system == "debian")
			homeSparesMounts(f.site(t, host))
			backupSparesMounts(f.site(t, host))
			if system == "debian" {
				recursionSparesMounts(f.site(t, host))
			}
		})
	}
}

func scriptTypesRefuseLinks(s *site, hasTools bool) {
	s.Sh(plantLinks + "; mkdir -p build/app; echo new >build/app/conf; tar -C build -cf a.tar app; echo new | gzip >a.gz; ln -s ../sys/conf ann/file")
	manifests := []string{
		`__unpack "$T/a.tar" --destination "$T/ann"`,
		`__unpack "$T/a.tar" --destination "$T/ann/app"`,
		`__unpack "$T/a.tar" --destination "$T/ann/app/sub" --backup-destination`,
		`__unpack "$T/a.tar" --destination "$T/new" --sum-file "$T/ann/app/conf"`,
		`__unpack "$T/a.gz" --destination "$T/ann/file"`,
		`__download "$T/ann/app/new" --url x --cmd-get 'echo %s'`,
		`__user new --home "$T/ann/app/home" --create-home`,
	}
	if hasTools {
		s.Sh("git init -q src")
		manifests = append(manifests, `__git "$T/ann/app/sub" --source "$T/src"`, `__acl "$T/ann/file" --entry user:4000:rw`,
			`__acl "$T/ann/app" --recursive --entry user:4000:rw`)
	}
	for _, manifest := range manifests {
		s.refuses(manifest, "refusing to follow the symbolic link")
	}
}

func homeSparesMounts(s *site) {
	s.Converge(`__user carol --uid 4401 --home "$T/d" --create-home`)
	s.Sh(bindDisk + "; chown -R 4401 disk")
	const remove = "__user carol --state absent --remove-home"
	s.refuses(remove, "a file system is mounted at")
	s.Apply("__user carol --uid 4402").Status() // usermod cannot skip the mount, so there it is refused.
	s.PrintsWords("stat -c %u disk/f; umount d/m*", "4401")
	s.Converge("__user carol --uid 4403")
	s.Converge(remove)
	s.PrintsWords("ls . disk", ".: disk disk: f")
}

func recursionSparesMounts(s *site) {
	s.Sh("git init -q src; git clone -q \"$T/src\" d 2>/dev/null; " + bindDisk)
	s.Converge(`__git "$T/d" --source "$T/src" --owner 4000 --mode o=
		__acl "$T/d" --recursive --default --entry user:4001:r-X`)
	s.PrintsWords("stat -c '%u %a' d/f disk disk/f; getfacl -Rs disk; getfacl -cn d/f | grep 4001", "4000 640 0 755 0 644 user:4001:r--")
}

func backupSparesMounts(s *site) {
	s.Sh("mkdir d; echo new >new; tar cf a.tar new; ln -s d link; " + bindDisk)
	for _, destination := range []string{"d", "link"} {
		s.refuses(`__unpack "$T/a.tar" --backup-destination --destination "$T/`+destination+`"`, "a file system is mounted at")
	}
	s.Sh("umount d/m*")
}
