package compat

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"cdist/internal/e2e"
)

const manualPath = "../../../docs/coming-from-cdist.md"

func readManual(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile(manualPath)
	e2e.Must(t, err)
	return string(page)
}

func TestManualHasEveryMarkedDifference(t *testing.T) {
	page := readManual(t)
	for _, c := range readCases(t) {
		for _, m := range c.differences {
			if rows := strings.Count(page, "\n| "+m.key+" |"); rows != 1 {
				t.Errorf("the case %s marks the difference %q, for which %s has %d rows", c.name, m.key, manualPath, rows)
			}
		}
	}
}

func checkCounts(t *testing.T, counts map[string]int) {
	t.Helper()
	page := readManual(t)
	for _, outcome := range []string{sameCode, recorded, sameFailure, bothAccept, onlyWeAccept, noProvider, bothRefuse} {
		if row := fmt.Sprintf("| %s | %d |", outcome, counts[outcome]); !strings.Contains(page, row) {
			t.Errorf("%s lacks the row %s", manualPath, row)
		}
	}
}
