package filemapper

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"cdist/types/filemapper/internal/lines"
)

// The columns of fstab(5).
const (
	fstabDevice = iota
	fstabPath
	fstabType
	fstabOptions
	fstabDump
	fstabPass
	fstabColumns
)

// fstabFields holds a value for each column, without escapes.
type fstabFields [fstabColumns]string

func fstabNames() fstabFields {
	return fstabFields{"device", "path", "type", "options", "dump", "pass"}
}

// fstabDefaults gives what a column means when a line ends before it.
func fstabDefaults() fstabFields { return fstabFields{"", "", "auto", "defaults", "0", "0"} }

// key identifies a line by its mount point, or where it has none by its device.
func (f fstabFields) key() string {
	if !f.hasMountPoint() {
		return "device " + f[fstabDevice]
	}
	return path.Clean(f[fstabPath])
}

func (f fstabFields) hasMountPoint() bool { return f[fstabType] != "swap" && path.IsAbs(f[fstabPath]) }

// parseFstabLine accepts what mount does: three columns or more, and numbers in the last two.
func parseFstabLine(text string) (row lines.Row, fields fstabFields, ok bool) {
	row, fields = lines.Split(text, 0, "#"), fstabDefaults()
	if len(row.Fields) <= fstabType {
		return row, fields, false
	}
	for i, field := range row.Fields[:min(len(row.Fields), fstabColumns)] {
		fields[i] = fstabUnescape(field)
	}
	point := fields[fstabPath]
	return row, fields, isFstabNumber(fields[fstabDump]) && isFstabNumber(fields[fstabPass]) &&
		(path.IsAbs(point) || point == "none" || point == "swap" || fields[fstabType] == "swap")
}

func isFstabNumber(text string) bool {
	_, err := strconv.ParseUint(text, 10, 31)
	return err == nil
}

// fstabUnescape decodes a backslash with three octal digits.
func fstabUnescape(field string) string {
	if !strings.Contains(field, `\`) {
		return field
	}
	var text strings.Builder
	for i := 0; i < len(field); i++ {
		if field[i] == '\\' && i+3 < len(field) {
			if code, err := strconv.ParseUint(field[i+1:i+4], 8, 8); err == nil {
				text.WriteByte(byte(code))
				i += 3
				continue
			}
		}
		text.WriteByte(field[i])
	}
	return text.String()
}

func fstabEscape(value string) string {
	var field strings.Builder
	for i, c := range []byte(value) {
		if c <= ' ' || c == '\\' || c == '#' && i == 0 {
			fmt.Fprintf(&field, `\%03o`, c)
		} else {
			field.WriteByte(c)
		}
	}
	return field.String()
}

// fstabArgument gives a value as a call should spell it: plainly, unless that
// would be decoded once more or is not one line.
func fstabArgument(value string) string {
	if callable(value) && fstabUnescape(value) == value {
		return value
	}
	return fstabEscape(value)
}
