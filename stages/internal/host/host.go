// Package host is what the stages have to work with for one host: the site, the
// session with its workspace and facts, and the one way to run a script on the
// controller or to put one on the target. It decides nothing about order.
package host

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"cdist/cconfig"
	"cdist/internal/lazydir"
	"cdist/internal/report"
	"cdist/internal/statedir"
	"cdist/internal/value"
	"cdist/remote"
)

// Host is one host during one run.
type Host struct {
	*Site
	// Reporter is the site's, unless the caller replaces it.
	Reporter report.Reporter
	// Ctx ends the run at once.
	Ctx context.Context
	// Name is [user@]name[:port] or @local, as it was typed.
	Name string
	Tags []string
	// Variables are those of an Ansible inventory.
	Variables value.Value

	Dir *statedir.Dir
	// Global is $__global. It is empty until the directories are open.
	Global cconfig.Dir
	// Tree holds the objects' directories.
	Tree *lazydir.Tree

	Target   Target
	Scripts  Scripts
	Data     Data
	Drivers  Drivers
	Messages Messages
	Secrets  Secrets
	Timer    Timer

	SecretFiles SecretFiles
	Transcripts Transcripts

	held    []heldReport
	address remote.Target
	// env is what all scripts get, localEnv what those on the controller do.
	env, localEnv []string
}

// New touches neither the disk nor the network.
func New(ctx context.Context, site *Site, name string, tags []string) *Host {
	h := &Host{Site: site, Reporter: site.Reporter, Ctx: ctx, Name: name, Tags: tags}
	h.Target.host, h.Scripts.host, h.Data.host = h, h, h
	h.Timer.announce = h.Doing
	h.SecretFiles = SecretFiles{Now: map[string]bool{}, host: h}
	return h
}

// Open takes the host's directories on the controller, and starts to connect.
// Temporary ones leave no tree behind.
func (h *Host) Open(temporary bool) (err error) {
	if h.address, err = remote.ParseTarget(h.Name); err != nil {
		return err
	}
	if temporary {
		h.Dir, err = statedir.OpenTemporary(h.Ctx, h.Name)
	} else {
		h.Dir, err = statedir.Open(h.Ctx, h.stateRoot, h.Name, h.DryRun)
	}
	if err != nil {
		return err
	}
	return cmp.Or(h.furnishGlobal(), h.Target.dial())
}

// OpenOffline serves commands that run scripts without a target.
func (h *Host) OpenOffline() (err error) {
	if h.Dir, err = statedir.OpenTemporary(h.Ctx, cmp.Or(h.Name, "none")); err != nil {
		return err
	}
	h.address.Host = h.Name
	h.setEnvironment([]string{"__target_host=" + h.Name, "__target_hostname=" + h.Name, "__target_fqdn=" + h.Name})
	return h.furnishGlobal()
}

// furnishGlobal fills $__global as types expect it.
func (h *Host) furnishGlobal() error {
	h.Global = cconfig.Dir(h.Dir.Global)
	h.Messages.global, h.Tree = h.Global, lazydir.New(h.Global.Path("object"), h.Dir.EarlierTree)
	errs := []error{
		os.Symlink(h.view, h.Global.Path("conf")),
		os.Symlink(h.runner.BinDir(), h.Global.Path("bin")),
		h.Global.Write("messages", nil),
		h.Global.Write("object_marker", []byte(cconfig.Marker+"\n")),
		h.Global.Write("target_host", []byte(h.address.Host+"\n")),
	}
	for _, sub := range []string{"explorer", "stdout", "stderr"} {
		errs = append(errs, os.Mkdir(h.Global.Path(sub), 0o700))
	}
	return cmp.Or(errs...)
}

// Close ends the session and gives up the directories.
func (h *Host) Close() {
	h.Target.disconnect()
	if h.Dir != nil {
		h.Tree.Wait()
		h.Dir.Close()
	}
}

// IsLocal reports whether the host is @local.
func (h *Host) IsLocal() bool { return h.address.Local }

// Interrupted reports whether no further work may start.
func (h *Host) Interrupted() bool { return h.Ctx.Err() != nil || h.StopRequested() }

// Pause waits, and reports false if an interrupt has ended that.
func (h *Host) Pause(duration time.Duration) bool {
	select {
	case <-time.After(duration):
	case <-h.Stop:
	case <-h.Ctx.Done():
	}
	return !h.Interrupted()
}

// Log masks the secrets in the text.
func (h *Host) Log(level report.Level, text string) {
	if level >= h.LogLevel {
		h.Reporter.Log(h.Name, level, h.Secrets.Mask(text))
	}
}

// SideBySide calls work for 0 to count-1, on as many goroutines as --jobs allows.
// After an interrupt it leaves the rest out.
func (h *Host) SideBySide(count int, work func(i int)) {
	slots := make(chan struct{}, h.Workers())
	var running sync.WaitGroup
	for i := 0; i < count && !h.Interrupted(); i++ {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			work(i)
		})
	}
	running.Wait()
}

// ScratchFile writes a file that lasts for the run. Equal content gets one name.
func (h *Host) ScratchFile(prefix string, content []byte) (string, error) {
	path := filepath.Join(h.Dir.Scratch, fmt.Sprintf("%s.%x", prefix, sha256.Sum256(content)))
	return path, os.WriteFile(path, content, 0o600)
}
