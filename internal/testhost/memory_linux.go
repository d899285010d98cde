package testhost

import (
	"os"

	"golang.org/x/sys/unix"
)

// Tests make and remove so many small files that on some disks this doubles their
// time. So an ordinary user's temporary files are kept in memory, if there is room.
// CI and root's throw-away hosts stay on the disk, as real runs do.
func init() {
	const memory, room = "/dev/shm", 2 << 30
	var fs unix.Statfs_t
	if InCI() || os.Geteuid() == 0 || os.Getenv("TMPDIR") != "" || unix.Statfs(memory, &fs) != nil {
		return
	}
	if fs.Flags&unix.ST_NOEXEC == 0 && fs.Bavail*uint64(fs.Bsize) >= room && unix.Access(memory, unix.W_OK) == nil {
		_ = os.Setenv("TMPDIR", memory) // It fails only for a bad name.
	}
}
