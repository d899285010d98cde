// Package query answers what local scripts and the engine ask about a host:
// facts, data, functions and templates. It joins conf/hiera, conf/functions and
// conf/templates, and is the body of cdist fact, lookup, call and render.
package query

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/conf"
	"cdist/conf/functions"
	"cdist/conf/hiera"
	"cdist/conf/secrets"
	"cdist/conf/templates"
	"cdist/internal/memo"
	"cdist/internal/value"
)

// Service serves all hosts of a process. It is safe for concurrent use.
type Service struct {
	data      *hiera.Store
	keys      *secrets.Keyring
	functions *functions.Library
	templates memo.Results[templateFile, *templates.Template]
}

// Scope is who asks.
type Scope struct {
	Host  string
	Tags  []string
	Facts value.Value
	// Variables are those of an Ansible inventory.
	Variables value.Value
	// Type, ObjectID and Parameters describe the object whose script asks; Type is "" outside one.
	Type       string
	ObjectID   string
	Parameters cconfig.Parameters
	// Dir is the directory that relative paths start from.
	Dir string
	// Stdin is the asker's, if it names a template there.
	Stdin io.Reader
	// Depth counts the functions that the question comes from.
	Depth int
	// OnSecrets, if set, learns of a lookup that has drawn on secrets, before the asker does.
	OnSecrets func(secrets []value.Value, answer value.Value)
	// OnUnreadable, if set, learns of a lookup that has failed on ciphertext or on Jinja.
	OnUnreadable func(error)
	// OnRendered, if set, learns a template's output before the asker does.
	OnRendered func(output []byte)
	// Exec runs a local program, whose own questions come back with the given Depth.
	Exec func(ctx context.Context, path string, args []string, stdin []byte, depth int) ([]byte, error)
}

// typePrefix is what a type's name has, and its namespace lacks.
const typePrefix = "__"

// NewService returns a Service that reads nothing until it is asked.
func NewService(site *conf.Site, keys *secrets.Keyring) *Service {
	dirs := slices.Clone(site.Dirs())
	slices.Reverse(dirs)
	typeDir := func(namespace string) (string, bool) { return site.TypeDir(typePrefix + namespace) }
	library := functions.NewLibrary(dirs, typeDir)
	return &Service{keys: keys, functions: library, data: hiera.NewStore(hiera.Layout{
		Global:        site.Home(),
		Environment:   slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return dir == site.Home() }),
		Module:        typeDir,
		CheckFunction: library.Check,
	})}
}

// Check reads the conf dirs' hiera.yaml, and the data files that all hosts share.
func (s *Service) Check() error { return s.data.Check() }

// Parameter looks up TYPE::PARAMETER, for a parameter that a call omits. Null
// counts as not found, so that a level can restore the type's default. The
// origin names the file and line of each value that went into the result.
func (s *Service) Parameter(ctx context.Context, scope Scope, typeName, parameter string) (v value.Value, origin string, found bool, err error) {
	namespace := strings.TrimPrefix(typeName, typePrefix)
	if s.data.IsEmpty(namespace) {
		return value.Value{}, "", false, nil
	}
	result, err := s.search(ctx, scope, hiera.Query{Key: []string{namespace + "::" + parameter}})
	return result.Value, result.Origin, result.Value.Kind() != value.Null, err
}

// Lookup returns the value of a dotted key, merged as its lookup_options say.
func (s *Service) Lookup(ctx context.Context, scope Scope, key string) (v value.Value, found bool, err error) {
	result, err := s.lookup(ctx, scope, key, hiera.Query{})
	return result.Value, result.Found, err
}

func (s *Service) lookup(ctx context.Context, scope Scope, key string, q hiera.Query) (result hiera.Result, err error) {
	if q.Key, err = value.SplitKey(key); err != nil {
		return result, err
	}
	return s.search(ctx, scope, q)
}

func (s *Service) search(ctx context.Context, scope Scope, q hiera.Query) (hiera.Result, error) {
	result, err := s.data.Lookup(hiera.Host{
		Name: scope.Host, Tags: scope.Tags, Facts: scope.Facts, Variables: scope.Variables, Keys: s.keys.In(ctx),
		Call: func(name string, args []string, stdin []byte) ([]byte, error) {
			return s.call(ctx, scope, name, args, stdin)
		},
	}, q)
	if len(result.Secrets.Items()) > 0 && scope.OnSecrets != nil {
		scope.OnSecrets(result.Secrets.Items(), result.Value)
	}
	if (errors.As(err, new(secrets.Unreadable)) || errors.Is(err, value.ErrJinja)) && scope.OnUnreadable != nil {
		scope.OnUnreadable(err)
	}
	return result, err
}

func (s *Service) call(ctx context.Context, scope Scope, name string, args []string, stdin []byte) ([]byte, error) {
	return s.functions.Run(ctx, functions.Call{Name: name, Args: args, Stdin: stdin, Host: scope.Host, Depth: scope.Depth, Exec: scope.Exec})
}

// fact tries the first name in lower case too, which is how external and custom facts are stored.
func (scope Scope) fact(name string) (value.Value, bool) {
	if v, ok := scope.Facts.Dig(name); ok {
		return v, true
	}
	if v, ok := scope.Facts.Get(strings.ToLower(name)); ok {
		return v, true
	}
	segments, err := value.SplitKey(name)
	if err != nil {
		return value.Value{}, false
	}
	segments[0] = strings.ToLower(segments[0])
	return scope.Facts.Walk(segments)
}
