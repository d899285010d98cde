package main

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/urfave/cli/v2"

	"cdist/conf"
	"cdist/conf/inventory"
	"cdist/internal/report"
	"cdist/internal/stat"
)

// adoptWorkingDir makes the site in the working directory the highest conf dir, unless
// the settings name a site already.
func adoptWorkingDir(c *cli.Context, s *conf.Settings) {
	// A mistyped -c must not lead to another site.
	mistyped := slices.ContainsFunc(c.StringSlice("conf-dir"), func(dir string) bool { return !stat.IsDir(dir) })
	if s.InitialManifest != "" || mistyped || !stat.Present("manifest/init") {
		return
	}
	site, err := conf.Open(conf.Search{Dirs: s.ConfDirs, FallbackDirs: s.FallbackDirs, Home: s.Home})
	if err != nil || site.Entries("manifest")["init"] != "" {
		return
	}
	// These must reach a host as config does. To the others, types or data alone are a site.
	likeConfig := slices.Contains([]string{"config", "run", "undo", "history"}, c.Command.Name)
	if !likeConfig && slices.ContainsFunc(site.OwnDirs(), holdsConfiguration) {
		return
	}
	if path := writableByOthers(); path == "" {
		s.ConfDirs = append(s.ConfDirs, ".")
	} else if likeConfig && s.Level <= report.Warning {
		fmt.Fprintf(c.App.ErrWriter, "WARNING: the site in the current directory is not used, since another user can write to %q; see to its owner and run chmod go-w, or add -c .\n", path)
	}
}

// writableByOthers names a part of the working directory's site that a user other than
// this one and root could have planted or changed, or else is empty.
func writableByOthers() string {
	for _, path := range []string{
		".", "manifest", "manifest/init", "type", "types", "explorer", "files", "facts", "facts.d",
		"functions", "conflicthandler", "set", "hiera.yaml", "data", "inventory",
	} {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		ids := info.Sys().(*syscall.Stat_t)
		foreign := ids.Uid != 0 && int(ids.Uid) != os.Geteuid()
		if foreign || info.Mode()&0o002 != 0 || info.Mode()&0o020 != 0 && !isPrivateGroup(int(ids.Gid)) {
			return path
		}
	}
	return ""
}

// isPrivateGroup reports whether the group is this user's primary one and has the
// user's name, which is when systems give a user the umask 002.
func isPrivateGroup(id int) bool {
	account, err := user.Current()
	if err != nil || account.Gid != strconv.Itoa(id) {
		return false
	}
	group, err := user.LookupGroupId(account.Gid)
	return err == nil && group.Name == account.Username
}

// adoptSiteInventory takes the inventory of the highest conf dir that has one, in place
// of a default inventory without hosts.
func adoptSiteInventory(s *conf.Settings) {
	if s.InventoryDir != "" && s.InventoryDir != filepath.Join(s.Home, "inventory") {
		return
	}
	for _, dir := range slices.Backward(s.ConfDirs) {
		if path := filepath.Join(dir, "inventory"); stat.Present(path) {
			if holdsNoHosts(s.InventoryDir) {
				s.InventoryDir = path
			}
			return
		}
	}
}

func holdsNoHosts(path string) bool {
	store, err := inventory.Open(path)
	if err != nil {
		return false
	}
	hosts, err := store.Hosts()
	return err == nil && len(hosts) == 0
}
