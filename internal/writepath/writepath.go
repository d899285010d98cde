// Package writepath holds the shell functions that change paths on a target, for
// the drivers and for the code of script types alike.
package writepath

import (
	_ "embed"

	"cdist/internal/shell"
)

var (
	//go:embed digest.sh
	digest string
	//go:embed reach.sh
	reach string
	//go:embed mounts.sh
	mounts string
	//go:embed recover.sh
	recovery string
	//go:embed write.sh
	write string
	//go:embed journal.sh
	journal string
	//go:embed shortcut.sh
	shortcut string
	//go:embed install.sh
	install string
)

// ForLinks defines only the functions that judge symbolic links.
func ForLinks() string { return shell.Compact(reach) }

// ForProbes defines what examining files and recovering from a killed run need.
func ForProbes() string { return shell.Compact(digest + reach + mounts + recovery) }

// ForJournal defines only the functions that write to the run's journal.
func ForJournal() string { return shell.Compact(journal) }

// ForDrivers defines the whole write path.
func ForDrivers() string { return ForProbes() + shell.Compact(write+journal) }

// ForShortcuts defines what a shortcut needs besides ForDrivers.
func ForShortcuts() string { return shell.Compact(shortcut) }

// ForTypes adds what the code of a type's gencode needs.
func ForTypes() string { return ForDrivers() + shell.Compact(install) }
