package shell

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

// The sh of macOS, which is bash 3.2, and that of OpenBSD find the end of $(...)
// by counting parentheses. No test host has them, so the scripts are read instead.
func TestOurScriptsBalanceParenthesesInSubstitutions(t *testing.T) {
	checked := 0
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !strings.HasSuffix(path, ".sh") && !strings.HasPrefix(path, "../../types/__") {
			return nil //nolint:nilerr // another test's temporary file may have vanished
		}
		code, _ := os.ReadFile(path)
		file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(bytes.NewReader(code), path)
		if err != nil {
			return nil //nolint:nilerr // a type also has files that are not shell
		}
		checked++
		syntax.Walk(file, func(node syntax.Node) bool {
			substitution, ok := node.(*syntax.CmdSubst)
			if !ok || substitution.Backquotes {
				return true
			}
			syntax.Walk(substitution, func(node syntax.Node) bool {
				if item, ok := node.(*syntax.CaseItem); ok && code[item.Pos().Offset()-1] != '(' {
					t.Errorf("%s:%d: within $(...), start each pattern with a parenthesis", path, item.Pos().Line())
				}
				return true
			})
			return false
		})
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d scripts: %v", checked, err)
	}
}
