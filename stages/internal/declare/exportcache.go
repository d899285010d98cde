package declare

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cdist/cconfig"
	"cdist/stages/internal/catalog"
)

// ExportCache reads each host's file once, and follows this process's writes.
type ExportCache struct {
	store  cconfig.ExportStore
	mutex  sync.Mutex
	byHost map[string][]cconfig.Export
}

// NewExportCache reads nothing yet.
func NewExportCache(store cconfig.ExportStore) *ExportCache {
	return &ExportCache{store: store, byHost: map[string][]cconfig.Export{}}
}

type hostExport struct {
	Host   string
	Export cconfig.Export
}

// matching lists, by host, what hosts other than the collector have stored. With
// decrypt, those that it lists are unsealed from then on.
func (c *ExportCache) matching(wanted exportFilter, collector string, decrypt func(string) (string, error)) ([]hostExport, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	hosts, err := c.store.Hosts()
	hosts = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(hosts, maps.Keys(c.byHost)))))
	var found []hostExport
	for _, host := range hosts {
		if _, loaded := c.byHost[host]; host == collector {
			continue
		} else if !loaded {
			exports, err := c.store.Load(host)
			if err != nil {
				return nil, err
			}
			c.byHost[host] = exports
		}
		for i, export := range c.byHost[host] {
			if !wanted.admits(export) {
				continue
			}
			if decrypt != nil {
				unsealed, err := export.Unseal(decrypt)
				if err != nil {
					return nil, fmt.Errorf("cannot decrypt %s, which %s has exported to %s (configuring that host encrypts it anew): %w", export.Name, host, c.store, err)
				}
				c.byHost[host][i] = unsealed
			}
			found = append(found, hostExport{host, c.byHost[host][i]})
		}
	}
	return found, err
}

// replace shows a dry run's exports to the other hosts of that run, and stores nothing.
// sealed is their form for the store.
func (c *ExportCache) replace(host string, exports, sealed []cconfig.Export, dryRun bool) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.byHost[host] = exports; dryRun {
		return nil
	}
	return c.store.Replace(host, sealed)
}

// exportFilter selects exports of one type that have all of the tags.
type exportFilter struct {
	typeName string
	tags     []string
}

func (f exportFilter) admits(export cconfig.Export) bool {
	return strings.HasPrefix(string(export.Name), f.typeName+"/") &&
		!slices.ContainsFunc(f.tags, func(tag string) bool { return !catalog.HasTag(export.Tags, []string{tag}) })
}

func digestOf(exports []hostExport) [sha256.Size]byte {
	content, _ := json.Marshal(exports) // they have come from JSON
	return sha256.Sum256(content)
}

// exporterName leaves out the user, who is no part of a host's identity.
func exporterName(host string) string {
	if at := strings.LastIndexByte(host, '@'); at > 0 {
		return host[at+1:]
	}
	return host
}

// Forget removes the exports of a host that is retired.
func Forget(store cconfig.ExportStore, host string) error {
	hosts, err := store.Hosts()
	if err == nil && !slices.Contains(hosts, exporterName(host)) {
		err = fmt.Errorf("%s holds no exports of %s; `cdist exports list` shows the hosts", store, host)
	}
	if err != nil {
		return err
	}
	return store.Replace(exporterName(host), nil)
}
