package bench

import (
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"cdist/internal/shell"
)

// BenchmarkObjects reports as "growth" how many times longer the site takes at
// ten times the size.
func BenchmarkObjects(b *testing.B) {
	r := newRig(b)
	apply := func(name string, units int) (first, converged cost) {
		reference := Reference{Units: units}
		hosts := r.hosts(1, 0)
		command := r.config(r.site(reference), hosts)
		first = r.measure(command...)
		r.verify(reference, hosts...)
		converged = r.median(3, command...)
		r.report(name+"-first", first)
		r.report(name+"-converged", converged)
		return first, converged
	}
	smallFirst, smallConverged := apply("small", size(50, 2))
	largeFirst, largeConverged := apply("large", size(500, 20))
	b.ReportMetric(largeFirst.seconds/smallFirst.seconds, "first-growth")
	b.ReportMetric(largeConverged.seconds/smallConverged.seconds, "converged-growth")
}

// BenchmarkLargeFile needs the file's size in free memory, where a throw-away
// host keeps its files, and as much in the temporary directory.
func BenchmarkLargeFile(b *testing.B) {
	r := newRig(b, "scp", "cmp")
	site, hosts := b.TempDir(), r.hosts(1, 0)
	host, source := hosts[0], filepath.Join(site, "image")
	r.must(writeNoise(source, size(1<<30, 16<<20)))
	r.must(os.Mkdir(filepath.Join(site, "manifest"), 0o755))
	r.must(os.WriteFile(filepath.Join(site, "manifest", "init"), []byte("__file /srv/image --source "+shell.Quote(source)+"\n"), 0o644))

	scp := r.measure("scp", "-q", source, host.Name+":/srv/image")
	host.Run("rm /srv/image")
	sent := r.measure(r.config(site, hosts)...)
	r.measure("cmp", source, host.Root+"/srv/image")
	r.compare("sent", sent, scp)
	r.report("sent", sent)
	r.report("unchanged", r.measure(r.config(site, hosts)...))
}

// writeNoise writes bytes that no compression shrinks.
func writeNoise(path string, bytes int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.CopyN(file, rand.NewChaCha8([32]byte{}), int64(bytes)); err != nil {
		return err
	}
	return file.Sync() // or the write-back would compete with whoever is timed first
}

// BenchmarkManyHosts runs as many hosts side by side as a bare -p does.
func BenchmarkManyHosts(b *testing.B) {
	const openFiles = 1024
	r := newRig(b)
	reference := Reference{Units: size(5, 1)}
	hosts := r.hosts(size(200, 6), 0)
	limited := []string{"/bin/sh", "-ec", "ulimit -n " + strconv.Itoa(openFiles) + `; exec "$@"`, "sh"}
	command := append(limited, r.config(r.site(reference), hosts, "-p")...)
	r.report("first", r.measure(command...))
	r.verify(reference, hosts...)
	r.report("converged", r.measure(command...))
}
