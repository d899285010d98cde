// Package network gives each file to the format of Debian or of Red Hat. In both, a
// record is an interface in one address family.
package network

import (
	"cmp"
	"errors"
	"path"
	"strings"

	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/ifcfg"
	"cdist/types/filemapper/internal/interfaces"
)

type mapper struct {
	format.Base
	debian, redHat format.Mapper
}

func Open(b format.Base) (format.Mapper, error) {
	debian, err := interfaces.Open(b)
	redHat, otherErr := ifcfg.Open(b)
	return mapper{b, debian, redHat}, errors.Join(err, otherErr)
}

func (m mapper) styleOf(file string) format.Mapper {
	if family, _ := m.Fact("os.family"); file == "" && family == "RedHat" || strings.HasPrefix(path.Base(file), ifcfg.Prefix) {
		return m.redHat
	}
	return m.debian
}

func (m mapper) styleFor(wish format.Wish) format.Mapper {
	return m.styleOf(cmp.Or(wish.Parameters.Get("file"), m.DefaultFile))
}

func (m mapper) Claim(wish format.Wish) (key, want string, err error) {
	return m.styleFor(wish).Claim(wish)
}

func (m mapper) Handling(file string) format.Handling { return m.styleOf(file).Handling(file) }

func (m mapper) TargetFiles(wish format.Wish, files format.Files) ([]string, error) {
	return m.styleFor(wish).TargetFiles(wish, files)
}

func (m mapper) SelectFile(wish format.Wish, files format.Files) (string, error) {
	return m.styleFor(wish).SelectFile(wish, files)
}

func (m mapper) ParseFile(file string, content []byte) (format.Editor, error) {
	return m.styleOf(file).ParseFile(file, content)
}
