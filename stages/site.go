package stages

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/conf"
	"cdist/conf/facts"
	"cdist/internal/localrun"
	"cdist/internal/query"
	"cdist/internal/report"
	"cdist/internal/statedir"
	"cdist/remote"
	"cdist/types"
)

// site is what all hosts of one process share.
type site struct {
	Options
	reporter report.Reporter

	conf    *conf.Site
	library *types.Library
	facts   *facts.Catalog
	data    *query.Service
	runner  *localrun.Runner
	dialer  *remote.Dialer

	// stateRoot holds the hosts' trees, and view is $__global/conf.
	stateRoot, view string
	shellLibrary    string
	// environment is the caller's, without what an outer run has set.
	environment []string
	// manifestText is the initial manifest, if that came from stdin.
	manifestText []byte
	exports      *exportCache
	// hasData is set if parameters are looked up, which takes facts.
	hasData bool
}

// outDir is absolute, since scripts change their directory.
func (o Options) outDir() (string, error) {
	if o.OutDir == "" && o.HomeDir == "" {
		return "", errors.New("HOME is not set, so there is no place for the run's files; give one with -o")
	}
	return filepath.Abs(cmp.Or(o.OutDir, filepath.Join(o.HomeDir, "state")))
}

// dryRunRoot keeps dry runs from replacing the tree of the last real run,
// unless the user has named the directory.
func (o Options) dryRunRoot(outDir string) string {
	if o.OutDir != "" {
		return outDir
	}
	return filepath.Join(outDir, "dry-run")
}

func (o Options) exportStore() cconfig.ExportStore {
	if o.ExportsDir == "" && o.HomeDir == "" {
		return cconfig.ExportStore(filepath.Join(o.OutDir, "exports"))
	}
	return cconfig.ExportStore(cmp.Or(o.ExportsDir, filepath.Join(o.HomeDir, "exports")))
}

func (o Options) remoteShell() string { return cmp.Or(o.RemoteShell, "/bin/sh") }

func openSite(options Options, reporter report.Reporter) (*site, error) {
	s := &site{Options: options, reporter: reporter, exports: newExportCache(options.exportStore())}
	outDir, err := options.outDir()
	if err != nil {
		return nil, err
	}
	if err := statedir.Prepare(outDir); err != nil {
		return nil, err
	}
	if s.stateRoot = outDir; s.DryRun {
		s.stateRoot = options.dryRunRoot(outDir)
	}
	if err := s.load(filepath.Join(outDir, "cache")); err != nil {
		return nil, err
	}
	s.environment = slices.DeleteFunc(os.Environ(), setByOuterRun)
	s.dialer = remote.NewDialer()
	return s, nil
}

func (s *site) load(cacheDir string) error {
	builtin, err := types.Unpack(cacheDir)
	if err != nil {
		return err
	}
	s.conf, err = conf.Open(conf.Search{Dirs: s.ConfDirs, FallbackDirs: s.FallbackDirs, Home: s.HomeDir, Builtin: builtin})
	if err != nil {
		return err
	}
	s.shellLibrary = filepath.Join(builtin, "library.sh")
	s.library, s.data = types.NewLibrary(s.conf), query.NewService(s.conf)
	if err := s.data.Check(); err != nil {
		return err
	}
	s.hasData = slices.ContainsFunc(s.conf.Dirs(), func(dir string) bool {
		_, err := os.Lstat(filepath.Join(dir, "hiera.yaml"))
		return err == nil
	})
	if s.facts, err = facts.Load(s.conf); err != nil {
		return err
	}
	if s.view, err = s.conf.View(cacheDir, ""); err != nil {
		return err
	}
	s.runner, err = localrun.Start(localrun.Options{
		Shell: s.LocalShell, TypeNames: s.conf.TypeNames(), CacheDir: cacheDir, Timeout: s.Timeout,
	})
	return err
}

func setByOuterRun(variable string) bool {
	return slices.ContainsFunc([]string{"__object", "__type=", "__messages_", "__explorer=", "__manifest=", "__cdist_dry_run="},
		func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
}

// close cannot fail in a way that concerns the user: the work is done.
func (s *site) close() {
	_ = s.runner.Close()
	_ = s.dialer.Close()
}

// findInitialManifest runs before any host is contacted. It returns no scripts
// if the manifest comes from stdin.
func (s *site) findInitialManifest() ([]string, error) {
	if s.InitialManifest == "-" {
		var err error
		s.manifestText, err = io.ReadAll(s.Stdin)
		s.Stdin = nil
		return nil, err
	}
	path := cmp.Or(s.InitialManifest, s.conf.Entries("manifest")["init"])
	if path == "" {
		searched := slices.Concat([]string{s.HomeDir}, s.ConfDirs)
		hint := "name the site's directory with -c DIR, or start one with `cdist init DIR`"
		if _, err := os.Stat("manifest/init"); err == nil {
			hint = "the current directory is a site; add -c . to apply it"
		}
		return nil, &report.Failure{Message: "there is no initial manifest: found no manifest/init in " + strings.Join(searched, ", "), Hint: hint}
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	scripts, err := conf.Scripts(path)
	if err == nil && len(scripts) == 0 {
		err = fmt.Errorf("the initial manifest %s does not exist", path)
	}
	return scripts, err
}

func (s *site) stopRequested() bool {
	select {
	case <-s.Stop:
		return true
	default:
		return false
	}
}
