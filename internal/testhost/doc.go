// Package testhost gives tests hosts to configure; package e2e runs cdist against
// them. Nothing it starts listens beyond loopback, and everything vanishes with the test.
//
// A Server is an SSH and SFTP server inside the test process. It needs neither
// root nor sshd, and runs commands ON THIS MACHINE as the current user, so a
// manifest must stay within temporary directories. It can inject faults.
//
// A Lab holds throw-away hosts in Linux namespaces, on which a test may do
// anything. It needs root, and skips the test without it. Debian is this
// machine's root file system under an overlay, with OpenSSH; BusyBox has only
// BusyBox and Dropbear.
//
// Lab.Command runs any program where the hosts resolve by name and "ssh host1"
// logs in as root. That program sees the machine's own files, so @local is not
// throw-away there; use Host.Command for that. For code in the test process
// itself, set HOME to Lab.ClientHome.
package testhost
