package testhost

import (
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

func controllerNamespaces() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWNET, Setsid: true}
}

func hostNamespaces() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC, Setsid: true}
}

// inNetwork makes a socket in another network namespace. The thread that enters
// it stays locked, so the runtime never uses it again.
func inNetwork[T any](path string, open func() (T, error)) (socket T, err error) {
	namespace, err := os.Open(path)
	if err != nil {
		return socket, err
	}
	defer namespace.Close()
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if err = unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err == nil {
			socket, err = open()
		}
	}()
	<-done
	return socket, err
}
