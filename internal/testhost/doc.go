// Package testhost gives tests hosts to configure. Nothing it starts listens
// beyond loopback, and everything vanishes with the test.
//
// A Server is an SSH and SFTP server inside the test process. It needs neither
// root nor sshd, and runs commands ON THIS MACHINE as the current user, so a
// manifest must stay within temporary directories. It can inject faults.
//
//	home := t.TempDir()
//	server := testhost.StartServer(t, home, testhost.ServerOptions{Name: "web"})
//	cmd := exec.Command(testhost.Binary(t), "config", "-c", site, "web")
//	cmd.Env = append(os.Environ(), "HOME="+home)
//	server.SetHook(func(request int) testhost.Action { ... })
//
// A Lab holds throw-away hosts in Linux namespaces, on which a test may do
// anything. It needs root, and skips the test without it. Debian is this
// machine's root file system under an overlay, with OpenSSH; BusyBox has only
// BusyBox and Dropbear. They are named host1, host2, ... and dumb1, dumb2, ...
//
//	lab := testhost.NewLab(t)
//	host := lab.Debian(testhost.HostOptions{SSHD: []string{"MaxSessions 1"}})
//	host.WriteFile("/etc/motd", "old\n")
//	output, err := lab.Command(testhost.Binary(t), "config", "-c", site, host.Name).CombinedOutput()
//	got := host.ReadFile("/etc/motd")
//	host.Run("mkdir /small && mount -t tmpfs -o size=64k small /small")
//
// Lab.Command runs any program where the hosts resolve by name and "ssh host1"
// logs in as root. That program sees the machine's own files, so @local is not
// throw-away there; use Host.Command for that. For code in the test process
// itself, set HOME to Lab.ClientHome.
package testhost
