package mask

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// loginPattern matches a URL. Its groups are the login and what follows it.
var loginPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://([^\s/?#"]+)@([^\s"']*)`) })

// shortestToken tells an access token from a user's name, as in ssh://git@host.
const shortestToken = 20

// AddLogins adds the user:password or token of each URL in the text.
func (s *Set) AddLogins(text string) {
	for _, match := range logins(text) {
		s.insert(match[1])
	}
}

func logins(text string) [][]string {
	if !strings.Contains(text, "://") {
		return nil
	}
	return slices.DeleteFunc(loginPattern().FindAllStringSubmatch(text, -1), func(match []string) bool {
		_, password, _ := strings.Cut(match[1], ":")
		return password == "" && len(match[1]) < shortestToken || len(match[1]) < shortestPart
	})
}

// urlParts gives what may grant access in the URLs of a secret. Programs print a URL
// in forms of their own, in which the whole is not found.
func urlParts(line string) (parts []string) {
	for _, match := range logins(line) {
		_, password, _ := strings.Cut(match[1], ":")
		decoded, _ := url.PathUnescape(password) // What cannot be decoded has no other spelling.
		if parts = append(parts, match[1], password, decoded); strings.Contains(match[2], "?") {
			parts = append(parts, match[2])
		}
	}
	return slices.DeleteFunc(parts, func(part string) bool { return len(part) < shortestPart })
}
