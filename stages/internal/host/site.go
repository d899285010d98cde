package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"cdist/conf"
	"cdist/conf/facts"
	"cdist/conf/secrets"
	"cdist/internal/localrun"
	"cdist/internal/purity"
	"cdist/internal/report"
	"cdist/internal/statedir"
	"cdist/remote"
	"cdist/stages/internal/query"
	"cdist/types"
)

// Site is what all hosts of one process share.
type Site struct {
	Options
	Reporter report.Reporter
	Conf     *conf.Site
	Library  *types.Library
	Keys     *secrets.Keyring

	facts  *facts.Catalog
	data   *query.Service
	runner *localrun.Runner
	dialer *remote.Dialer

	// stateRoot holds the hosts' trees, and view is $__global/conf.
	stateRoot, view string
	// environment is the caller's, without what an outer run has set.
	environment []string
	// hasData is set if parameters are looked up, which takes facts.
	hasData  bool
	verdicts sync.Map
}

// OpenSite loads the conf dirs. It contacts no host.
func OpenSite(options Options, reporter report.Reporter) (*Site, error) {
	s := &Site{Options: options, Reporter: reporter}
	root, dryRoot, err := options.StateRoots()
	if err != nil {
		return nil, err
	}
	if err := statedir.Prepare(root); err != nil {
		return nil, err
	}
	if s.stateRoot = root; s.DryRun {
		s.stateRoot = dryRoot
	}
	s.dialer = remote.NewDialer()
	s.Keys = secrets.NewKeyring(s.dialer.Prompts())
	if err := s.load(filepath.Join(root, "cache")); err != nil {
		return nil, err
	}
	s.environment = slices.DeleteFunc(os.Environ(), setByOuterRun)
	return s, nil
}

func (s *Site) load(cacheDir string) error {
	builtin, err := types.Unpack(cacheDir)
	if err != nil {
		return err
	}
	s.Conf, err = conf.Open(conf.Search{Dirs: s.ConfDirs, FallbackDirs: s.FallbackDirs, Home: s.HomeDir, Builtin: builtin})
	if err != nil {
		return err
	}
	s.Library, s.data = types.NewLibrary(s.Conf), query.NewService(s.Conf, s.Keys)
	if err := s.data.Check(); err != nil {
		return err
	}
	s.hasData = slices.ContainsFunc(s.Conf.Dirs(), func(dir string) bool {
		_, err := os.Lstat(filepath.Join(dir, "hiera.yaml"))
		return err == nil
	})
	if s.facts, err = facts.Load(s.Conf); err != nil {
		return err
	}
	if s.view, err = s.Conf.View(cacheDir, ""); err != nil {
		return err
	}
	s.runner, err = localrun.Start(localrun.Options{
		Shell: s.LocalShell, TypeNames: s.Conf.TypeNames(), CacheDir: cacheDir, Timeout: s.Timeout,
	})
	return err
}

func setByOuterRun(variable string) bool {
	return slices.ContainsFunc([]string{"__object", "__type=", "__messages_", "__explorer=", "__manifest=", "__cdist_dry_run=", "__contents_changed=", "__notified_late="},
		func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
}

// Close cannot fail in a way that concerns the user: the work is done.
func (s *Site) Close() {
	_ = s.runner.Close()
	_ = s.dialer.Close()
}

// Purity proves, once, a script that belongs to no type.
func (s *Site) Purity(script localrun.Script) purity.Verdict {
	key := [2]string{script.Path, script.Code}
	if known, ok := s.verdicts.Load(key); ok {
		return known.(purity.Verdict)
	}
	var verdict purity.Verdict
	if places := types.Places(s.Conf, ""); script.Path != "" {
		verdict = purity.Prove(script.Path, places)
	} else {
		verdict = purity.ProveCode(script.Code, places)
	}
	s.verdicts.Store(key, verdict)
	return verdict
}
