package conf

import (
	"embed"
	"io/fs"
)

//go:embed builtin all:starter
var embedded embed.FS

// BuiltinFiles is the built-in conf dir without its types, which the package
// types adds when it unpacks it.
func BuiltinFiles() (fs.FS, error) { return fs.Sub(embedded, "builtin") }

// StarterFiles is the site that `cdist init` writes.
func StarterFiles() (fs.FS, error) { return fs.Sub(embedded, "starter") }
