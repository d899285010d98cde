package main

import (
	"cmp"
	"errors"
	"path/filepath"

	"cdist/conf"
	"cdist/internal/statedir"
	"cdist/types"
)

func stateDir(s conf.Settings) string {
	return cmp.Or(s.OutDir, filepath.Join(s.Home, "state"))
}

// siteOf shares the engine's cache, so that both name a built-in type by one path.
func siteOf(s conf.Settings) (*conf.Site, error) {
	state := stateDir(s)
	if s.Home == "" && s.OutDir == "" {
		return nil, errors.New("HOME is not set, so there is no place to unpack the built-in types; set it, or out_path in the settings")
	}
	if err := statedir.Prepare(state); err != nil {
		return nil, err
	}
	builtin, err := types.Unpack(filepath.Join(state, "cache"))
	if err != nil {
		return nil, err
	}
	return conf.Open(conf.Search{Dirs: s.ConfDirs, FallbackDirs: s.FallbackDirs, Home: s.Home, Builtin: builtin})
}
