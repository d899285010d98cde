package native

import (
	"bytes"
	"fmt"

	"github.com/aymanbagabas/go-udiff"

	"cdist/internal/targetfs"
)

// maxDiffed is the largest file that is fetched only to show a diff. A file that
// is on the controller anyway is compared whatever its size.
const maxDiffed = 1 << 20

// diff gives a unified diff, or a line that says why there is none.
func diff(old targetfs.Old, before *targetfs.Content, after targetfs.Content, removed bool) string {
	from, to := old.Path, old.Path
	if removed {
		to = "/dev/null"
	}
	if old.Node.Kind != targetfs.File {
		from, before = "/dev/null", &targetfs.Content{}
	}
	if before == nil || after.Size() > before.Size()+maxDiffed {
		return fmt.Sprintf("Files %s and %s differ; no diff is shown for large or unreadable files\n", from, to)
	}
	oldText, oldErr := before.Bytes()
	newText, newErr := after.Bytes()
	if oldErr != nil || newErr != nil || bytes.IndexByte(oldText, 0) >= 0 || bytes.IndexByte(newText, 0) >= 0 {
		return fmt.Sprintf("Binary files %s and %s differ\n", from, to)
	}
	return udiff.Unified(from, to, string(oldText), string(newText))
}
