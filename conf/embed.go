package conf

import (
	"embed"
	"io/fs"
)

//go:embed builtin
var builtin embed.FS

// BuiltinFiles is the built-in conf dir without its types, which the package
// types adds when it unpacks it.
func BuiltinFiles() (fs.FS, error) { return fs.Sub(builtin, "builtin") }
