package native

import (
	"os"
	"path"
	"path/filepath"

	"cdist/internal/plan"
)

func mountClaim(point string) string { return "mount point " + point }

// mountsOver lists the claims of the mounts that decide what is at a path.
func mountsOver(name string) (claims []string) {
	for ; len(name) > 1; name = path.Dir(name) {
		claims = append(claims, mountClaim(name))
	}
	return claims
}

// orderMount puts a mount after what leads to its point and its source, and an
// unmount before what is above it. The paths below wait for either.
func (e *edit) orderMount(relations *plan.Relations) {
	point, source := e.claim.MountPoint, e.claim.MountSource
	relations.Claims = append(relations.Claims, plan.Claim{Key: mountClaim(point)})
	above := append(ancestorNames(point), mountsOver(path.Dir(point))...)
	if e.wish.Absent {
		relations.Before = above
		return
	}
	relations.After = append(append(relations.After, above...), "__file"+point, "__link"+point)
	if source != "" {
		relations.After = append(append(relations.After, ancestorNames(source)...), pathClaim(source), "__tree"+source)
		relations.After = append(relations.After, mountsOver(source)...)
	}
}

// queueGencode queues what the type's mapper/gencode prints, and gives that step;
// nil if there is none.
func (d *editDriver) queueGencode(e *edit, queue plan.Queue) (plan.Step, error) {
	if e.format.gencode == "" || e.purged {
		return nil, nil
	}
	code, err := d.host.Run(plan.Script{Path: e.format.gencode, Type: e.format.kind, Object: e.object})
	if err != nil || len(code) == 0 {
		return nil, err
	}
	step := plan.Foreign(string(code))
	d.add(queue, step, nil)
	return step, nil
}

func findGencode(mapperDir string) string {
	script := filepath.Join(mapperDir, "gencode")
	if _, err := os.Stat(script); err != nil {
		return ""
	}
	return script
}
