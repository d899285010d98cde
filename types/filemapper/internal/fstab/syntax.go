package fstab

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

// The columns of fstab(5).
const (
	deviceColumn = iota
	pathColumn
	typeColumn
	optionsColumn
	dumpColumn
	passColumn
	columnCount
)

// lineFields holds a value for each column, without escapes.
type lineFields [columnCount]string

func columnNames() lineFields {
	return lineFields{"device", "path", "type", "options", "dump", "pass"}
}

// defaults gives what a column means when a line ends before it.
func defaults() lineFields { return lineFields{"", "", "auto", "defaults", "0", "0"} }

// key identifies a line by its mount point, or where it has none by its device.
func (f lineFields) key() string {
	if !f.hasMountPoint() {
		return "device " + f[deviceColumn]
	}
	return path.Clean(f[pathColumn])
}

func (f lineFields) hasMountPoint() bool { return f[typeColumn] != "swap" && path.IsAbs(f[pathColumn]) }

// parseLine accepts what mount does: three columns or more, and numbers in the last two.
func parseLine(text string) (row lines.Row, fields lineFields, ok bool) {
	row, fields = lines.Split(text, 0, "#"), defaults()
	if len(row.Fields) <= typeColumn {
		return row, fields, false
	}
	for i, field := range row.Fields[:min(len(row.Fields), columnCount)] {
		fields[i] = unescape(field)
	}
	point := fields[pathColumn]
	return row, fields, isNumber(fields[dumpColumn]) && isNumber(fields[passColumn]) &&
		(path.IsAbs(point) || point == "none" || point == "swap" || fields[typeColumn] == "swap")
}

func isNumber(text string) bool {
	_, err := strconv.ParseUint(text, 10, 31)
	return err == nil
}

// unescape decodes a backslash with three octal digits.
func unescape(field string) string {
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

func escape(value string) string {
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

// argument gives a value as a call should spell it: plainly, unless that
// would be decoded once more or is not one line.
func argument(value string) string {
	if format.Callable(value) && unescape(value) == value {
		return value
	}
	return escape(value)
}
