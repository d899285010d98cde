// Package stat answers questions about local paths for callers to whom any error means no.
package stat

import "os"

// IsDir follows symbolic links.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsRegular follows symbolic links.
func IsRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Present counts a dangling symbolic link too.
func Present(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
