package targetfs

import (
	"fmt"
	"slices"
)

// CheckLinks refuses a place that was reached through an ordinary user's
// symlink and belongs to someone else: that user could have any file changed.
func (fs *FS) CheckLinks(p Place) error {
	for _, link := range p.followed {
		ownsFile := p.Node.Kind != Missing && p.Node.UID == link.uid
		ownsDirectory := p.Parent.UID == link.uid && (!link.last || p.Node.Kind == Missing)
		if link.uid != 0 && link.uid != fs.system.uid && !ownsFile && !ownsDirectory {
			return fmt.Errorf("refusing to follow the symbolic link %s: it belongs to user %d, but leads to %s, which has another owner; name that path if it is meant",
				link.path, link.uid, p.Path)
		}
	}
	return nil
}

// EndsInLink reports that the path's last component was a symlink that was followed.
func (p Place) EndsInLink() bool {
	return slices.ContainsFunc(p.followed, func(link followedLink) bool { return link.last })
}

func (s *system) isTrusted(uid uint32) bool { return uid == 0 || uid == s.uid }

// isOurs reports that no other ordinary user can change a directory's entries.
func (s *system) isOurs(dir *Node) bool { return s.isTrusted(dir.UID) && dir.Mode&0o022 == 0 }

// keeps reports that no other ordinary user can replace this entry of a directory.
func (s *system) keeps(dir, entry *Node) bool {
	const sticky = 0o1000
	return s.isOurs(dir) || dir.Mode&sticky != 0 && s.isTrusted(dir.UID) && s.isTrusted(entry.UID)
}
