package bench

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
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

// BenchmarkLines is BenchmarkObjects for new lines in one file.
func BenchmarkLines(b *testing.B) {
	r := newRig(b)
	add := func(name string, count int) cost {
		hosts := r.hosts(1, 0)
		site := r.manifest(fmt.Sprintf(`for n in $(seq %d); do __line "$n" --file /srv/lines --line "line $n"; done`, count))
		first := r.measure(r.config(site, hosts)...)
		hosts[0].Run(fmt.Sprintf("seq -f 'line %%g' %d | cmp - /srv/lines", count))
		r.report(name, first)
		return first
	}
	small, large := add("small", size(1000, 10)), add("large", size(10_000, 100))
	b.ReportMetric(large.seconds/small.seconds, "growth")
}

// BenchmarkTree sends small files to a host that has none of them.
func BenchmarkTree(b *testing.B) {
	const filesPerDirectory = 100
	r := newRig(b, "ssh", "tar", "diff")
	source, hosts := b.TempDir(), r.hosts(1, 0)
	for i := range size(2000, 20) {
		dir := filepath.Join(source, strconv.Itoa(i/filesPerDirectory))
		r.must(os.MkdirAll(dir, 0o755))
		r.must(os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), fmt.Appendln(nil, "file", i), 0o644))
	}
	send := func(command ...string) cost {
		return medianOf(3, func() cost {
			hosts[0].Run("rm -rf /srv/tree")
			sent := r.measure(command...)
			r.measure("diff", "-r", source, hosts[0].Root+"/srv/tree")
			return sent
		})
	}
	cdist := r.config(r.manifest("__tree /srv/tree --owner nobody --source "+shell.Quote(source)), hosts)
	tar := send("/bin/sh", "-c", `tar -C "$1" -c . | ssh "$2" 'mkdir /srv/tree && tar -C /srv/tree -x'`, "sh", source, hosts[0].Name)
	r.compare("sent", send(cdist...), tar)
	r.report("unchanged", r.median(3, cdist...))
}

// BenchmarkLargeFile needs the file's size in free memory, where a throw-away
// host keeps its files, and as much on the disk.
func BenchmarkLargeFile(b *testing.B) {
	r := newRig(b, "scp", "cmp")
	source, hosts := filepath.Join(b.TempDir(), "image"), r.hosts(1, 0)
	host, site := hosts[0], r.manifest("__file /srv/image --source "+shell.Quote(source))
	r.must(writeNoise(source, size(1<<30, 16<<20)))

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

// BenchmarkManyHosts applies one unit of the site with a bare -p, and then asks
// for all hosts at once.
func BenchmarkManyHosts(b *testing.B) {
	const openFiles = 1024
	r := newRig(b)
	reference := Reference{Units: 1}
	site, hosts := r.site(reference), r.hosts(size(1000, 6), 0)
	limited := []string{"/bin/sh", "-ec", "ulimit -n " + strconv.Itoa(openFiles) + `; exec "$@"`, "sh"}
	r.report("first", r.measure(slices.Concat(limited, r.config(site, hosts, "-p"))...))
	r.verify(reference, hosts...)
	r.report("converged", r.measure(slices.Concat(limited, r.config(site, hosts, "-p", strconv.Itoa(len(hosts))))...))
}
