package targetfs

import (
	"fmt"
	"strconv"
	"strings"
)

// flavor names the family of a target's utilities, after its stat.
type flavor string

const (
	gnu     flavor = "gnu"
	busybox flavor = "busybox"
	bsd     flavor = "bsd"
	posix   flavor = "posix"
)

// system is what the first request learns about the target and the login.
type system struct {
	flavor          flavor
	summer          string
	umask, uid, gid uint32
	home            string
}

// parseSystem reads "flavor summer umask", a line from id, and a directory.
func parseSystem(text string) (*system, error) {
	bad := fmt.Errorf("cannot understand the target's description %.200q", text)
	lines := strings.SplitN(text, "\n", 3)
	if len(lines) != 3 || !strings.HasPrefix(lines[2], "/") {
		return nil, bad
	}
	s := &system{home: lines[2]}
	if _, err := fmt.Sscanf(lines[0], "%s %s %o", &s.flavor, &s.summer, &s.umask); err != nil || newHash(s.summer) == nil {
		return nil, bad
	}
	_, group, _ := strings.Cut(lines[1], " gid=")
	if _, err := fmt.Sscanf(lines[1], "uid=%d", &s.uid); err != nil {
		return nil, bad
	}
	if _, err := fmt.Sscanf(group, "%d", &s.gid); err != nil {
		return nil, bad
	}
	switch s.flavor {
	case gnu, busybox, bsd, posix:
		return s, nil
	}
	return nil, bad
}

// assignments tells the shell libraries which utilities to use.
func (s *system) assignments() string {
	return fmt.Sprintf("cdist_flavor=%s cdist_summer=%s cdist_login=%d:%d\n", s.flavor, s.summer, s.uid, s.gid)
}

// parseStat reads the hexadecimal mode, uid, gid, links, size, inode and the
// name as stat shows it, which for a symlink includes the target.
func parseStat(node *Node, name, text string) error {
	fields := strings.SplitN(strings.TrimSuffix(text, "\n"), " ", 7)
	mode, err := strconv.ParseUint(fields[0], 16, 32)
	if err != nil || len(fields) < 7 || !parseNumbers(node, fields[1], fields[2], fields[3], fields[4]) {
		return fmt.Errorf("cannot understand stat's answer about %s: %.200q", name, text)
	}
	node.Mode, node.Inode = uint32(mode)&0o7777, strings.Clone(fields[5])
	switch mode & 0o170000 {
	case 0o100000:
		node.Kind = File
	case 0o040000:
		node.Kind = Directory
	case 0o120000:
		node.Kind = Symlink
		if target, ok := strings.CutPrefix(fields[6], "'"+name+"' -> '"); ok {
			node.takeTarget(strings.TrimSuffix(target, "'"))
		} else if target, ok := strings.CutPrefix(fields[6], name+" -> "); ok {
			node.takeTarget(target)
		}
	default:
		node.Kind = Special
	}
	return nil
}

// takeTarget accepts a link's text if the link's size shows that it was not escaped.
func (n *Node) takeTarget(text string) {
	if int64(len(text)) == n.Size {
		n.Target = text
	}
}

func parseNumbers(node *Node, uid, gid, links, size string) bool {
	var numbers [4]int64
	for i, text := range [...]string{uid, gid, links, size} {
		var err error
		if numbers[i], err = strconv.ParseInt(text, 10, 64); err != nil {
			return false
		}
	}
	node.UID, node.GID, node.Links, node.Size = uint32(numbers[0]), uint32(numbers[1]), int(numbers[2]), numbers[3]
	return true
}

// parseListing reads a line of ls -dlin, for targets without stat.
func parseListing(node *Node, name, line string) error {
	bad := fmt.Errorf("cannot understand ls's answer about %s: %.200q", name, line)
	fields := strings.Fields(line)
	if len(fields) < 6 || len(fields[1]) < 10 {
		return bad
	}
	letters, size := fields[1], fields[5]
	if node.Kind = map[byte]Kind{'-': File, 'd': Directory, 'l': Symlink}[letters[0]]; node.Kind == Missing {
		node.Kind, size = Special, "0"
	}
	if !parseNumbers(node, fields[3], fields[4], fields[2], size) {
		return bad
	}
	node.Inode, node.Mode = fields[0], parseModeLetters(letters)
	// ls shows what it cannot print as a question mark.
	if _, target, ok := strings.Cut(line, " "+name+" -> "); ok && node.Kind == Symlink && !strings.Contains(target, "?") {
		node.takeTarget(strings.TrimSuffix(target, "\n"))
	}
	return nil
}

// parseModeLetters reads a mode as ls -l shows it, such as -rwsr-xr-x.
func parseModeLetters(letters string) (mode uint32) {
	for i := 0; i < 9 && i+1 < len(letters); i++ {
		if strings.IndexByte("rwxst", letters[i+1]) >= 0 {
			mode |= 0o400 >> i
		}
		if strings.IndexByte("sStT", letters[i+1]) >= 0 {
			mode |= SetUID >> (i / 3)
		}
	}
	return mode
}
