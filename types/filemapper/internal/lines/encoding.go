package lines

import (
	"bytes"
	"errors"
	"fmt"
)

// checkEncoding refuses content that an added line of plain bytes would damage.
func checkEncoding(content []byte) error {
	starts := func(mark string) bool { return bytes.HasPrefix(content, []byte(mark)) }
	wide := func(encoding string) error {
		return fmt.Errorf("the file is in %s, which cannot be edited safely; convert it with iconv -f %[1]s -t UTF-8, or manage it whole with __file", encoding)
	}
	switch {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return wide("UTF-32")
	case starts("\xff\xfe"), starts("\xfe\xff"):
		return wide("UTF-16")
	case padded(content, 2, 0):
		return wide("UTF-16LE")
	case padded(content, 2, 1):
		return wide("UTF-16BE")
	case padded(content, 4, 0):
		return wide("UTF-32LE")
	case padded(content, 4, 3):
		return wide("UTF-32BE")
	case starts("\x1f\x8b\x08"):
		return errors.New("the file is compressed with gzip, so it has no lines to edit; manage it whole with __file")
	case !bytes.Contains(content, []byte("\n")) && bytes.Contains(bytes.TrimSuffix(content, []byte("\r")), []byte("\r")):
		return errors.New(`the file's lines end in a carriage return alone; convert it with tr '\r' '\n'`)
	}
	return nil
}

// padded reports whether content starts like ASCII in a wide encoding without a
// mark: units of the given width that are NUL except at one position.
func padded(content []byte, width, position int) bool {
	const fewest, most = 3, 8
	if len(content) < fewest*width || len(content)%width != 0 {
		return false
	}
	for i, b := range content[:min(len(content), most*width)] {
		if (b != 0) != (i%width == position) {
			return false
		}
	}
	return true
}
