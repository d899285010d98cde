// Package bucket reads the backups that the write path keeps on a target, and
// puts them back.
//
// The bucket is the directory "bucket" under the target's state directory. It
// holds the file "format" and a directory for each path, named by
// targetfs.BucketKey. There, N is the content of version N, and N.about has a
// line of kind, time, mode, uid:gid and size, followed by the path.
package bucket

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"cdist/internal/shell"
	"cdist/internal/targetfs"
	"cdist/remote"
)

//go:embed list.sh
var listScript string

const formatVersion = "1"

// Bucket is one target's backups. WorkDir and StateDir are as in plan.Host; only
// Restore writes to them, and its caller holds the target's lock.
type Bucket struct {
	Session           *remote.Session
	WorkDir, StateDir string
}

// Version is one backup.
type Version struct {
	// Path comes from the target and may hold any byte.
	Path string
	// Number counts a path's backups from 1.
	Number int
	// Time is when the content was replaced or deleted, by the controller's clock.
	Time           time.Time
	Mode, UID, GID uint32
	Size           int64
	// Managed content, such as a crontab, is kept by a program and not at Path.
	Managed bool
}

// List gives the versions of one path, or of all if it is empty: by path, and
// the newest last.
func (b Bucket) List(ctx context.Context, name string) ([]Version, error) {
	if name == "" {
		return b.list(ctx, "")
	}
	versions, err := b.list(ctx, targetfs.BucketKey(path.Clean(name)))
	// Backups are filed under the path that symlinks lead to.
	fs := targetfs.New(b.WorkDir, b.StateDir, true)
	for _, need := range []targetfs.Need{0, targetfs.Follow} {
		if err != nil || len(versions) > 0 {
			break
		}
		var place targetfs.Place
		if place, err = b.resolve(ctx, fs, name, need); err == nil {
			versions, err = b.list(ctx, targetfs.BucketKey(place.Path))
		}
	}
	return versions, err
}

func (b Bucket) resolve(ctx context.Context, fs *targetfs.FS, name string, need targetfs.Need) (place targetfs.Place, err error) {
	err = fs.Explore(ctx, b.Session, func() (err error) {
		place, err = fs.Resolve(name, need)
		return err
	})
	return place, err
}

func (b Bucket) list(ctx context.Context, key string) ([]Version, error) {
	mark := rand.Text()
	output, err := b.run(ctx, remote.Command{
		Code:  "set -- " + shell.Join(b.StateDir+"/bucket", mark, key) + "\n" + listScript,
		Label: "listing the bucket",
	})
	if err != nil {
		return nil, err
	}
	records := bytes.Split(output, []byte(mark))
	if format := strings.TrimSpace(string(records[0])); format != "" && format != formatVersion {
		return nil, fmt.Errorf("the bucket has format %.20q, which is newer than this cdist knows; upgrade cdist", format)
	}
	var versions []Version
	for _, record := range records[1:] {
		// A run that was killed may have left a description cut short.
		if version, ok := parseVersion(string(record)); ok {
			versions = append(versions, version)
		}
	}
	slices.SortFunc(versions, func(a, b Version) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Number, b.Number))
	})
	return versions, nil
}

func parseVersion(record string) (v Version, ok bool) {
	head, name, _ := strings.Cut(record, "\n")
	var key, kind string
	var seconds int64
	_, err := fmt.Sscanf(head, "%s %d %s %d %o %d:%d %d", &key, &v.Number, &kind, &seconds, &v.Mode, &v.UID, &v.GID, &v.Size)
	v.Path, v.Time, v.Managed = name, time.Unix(seconds, 0), kind != "file"
	return v, err == nil && key == targetfs.BucketKey(name)
}

// Find gives one version of a path; the newest if number is 0.
func (b Bucket) Find(ctx context.Context, name string, number int) (Version, error) {
	if name == "" {
		return Version{}, errors.New("name the path whose backup you want")
	}
	versions, err := b.List(ctx, name)
	if err != nil {
		return Version{}, err
	}
	if len(versions) == 0 {
		return Version{}, fmt.Errorf("the bucket has no backup of %s; `cdist bucket list` shows what it has", name)
	}
	for _, version := range slices.Backward(versions) {
		if number == 0 || version.Number == number {
			return version, nil
		}
	}
	return Version{}, fmt.Errorf("the bucket has versions %d to %d of %s, but not %d", versions[0].Number, versions[len(versions)-1].Number, name, number)
}

func (b Bucket) file(v Version) string {
	return fmt.Sprintf("%s/bucket/%s/%d", b.StateDir, targetfs.BucketKey(v.Path), v.Number)
}

// Show streams a version's content.
func (b Bucket) Show(ctx context.Context, v Version, output io.Writer) error {
	_, err := b.run(ctx, remote.Command{Code: "cat " + shell.Quote(b.file(v)), Label: "reading the bucket", Stdout: output, Unlimited: true})
	return err
}

// Restore puts a version back with its owner and mode. What it replaces goes to
// the bucket in turn.
func (b Bucket) Restore(ctx context.Context, v Version) error {
	if v.Managed {
		return fmt.Errorf("%s is kept by a program, not in a file; print it with `cdist bucket show` and hand it to that program", v.Path)
	}
	fs := targetfs.New(b.WorkDir, b.StateDir, false)
	place, err := b.resolve(ctx, fs, v.Path, 0)
	if err != nil {
		return err
	}
	if err := cmp.Or(place.CheckParent(), fs.CheckLinks(place)); err != nil {
		return err
	}
	if place.Node.Kind == targetfs.Directory {
		return fmt.Errorf("%s is a directory now; move it away first", v.Path)
	}
	script, old := fs.NewScript(), targetfs.Old{Place: place}
	script.Expect(old)
	attributes := targetfs.Attributes{Owner: fmt.Sprintf("%d:%d", v.UID, v.GID), Mode: fmt.Sprintf("%04o", v.Mode)}
	if err := script.Write(old, targetfs.Write{CopyOf: b.file(v), Attributes: attributes}); err != nil {
		return err
	}
	code := script.Code()
	variables := "cdist_work=" + shell.Quote(b.WorkDir) + " cdist_state=" + shell.Quote(b.StateDir) + "\n"
	_, err = b.run(ctx, remote.Command{Code: variables + code.Library + code.Shell, Label: "restoring " + v.Path})
	return err
}

func (b Bucket) run(ctx context.Context, command remote.Command) ([]byte, error) {
	var batch remote.Batch
	reply := batch.Run(command)
	if err := b.Session.Do(ctx, &batch); err != nil {
		return nil, err
	}
	if reply.Status != 0 {
		return nil, fmt.Errorf("%s failed: %s", command.Label, strings.TrimSpace(string(reply.Stderr)))
	}
	return reply.Stdout, nil
}
