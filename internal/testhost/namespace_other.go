//go:build !linux

package testhost

import (
	"errors"
	"syscall"
)

// NewLab skips the test before any of these is reached.

func controllerNamespaces() *syscall.SysProcAttr { return nil }

func hostNamespaces() *syscall.SysProcAttr { return nil }

func inNetwork[T any](string, func() (T, error)) (socket T, err error) {
	return socket, errors.ErrUnsupported
}
