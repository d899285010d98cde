package bench

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"cdist/internal/testhost"
)

const gnuTime = "/usr/bin/time"

// size is the full size of something, or its size under -short.
func size(full, short int) int {
	if testing.Short() {
		return short
	}
	return full
}

// cost is what one command took.
type cost struct{ seconds, megabytes float64 }

// rig is a lab in which commands are measured.
type rig struct {
	*testhost.Lab
	b     *testing.B
	cdist string
}

// newRig keeps the controller's home, and so its tree, on a disk, as users do.
func newRig(b *testing.B, programs ...string) *rig {
	testhost.Need(b, append(programs, gnuTime)...)
	const onDisk = "/var/tmp"
	if kind, _ := exec.Command("stat", "-f", "-c", "%T", onDisk).Output(); string(kind) == "tmpfs\n" {
		b.Fatal(onDisk + " is in memory, which would flatter the figures")
	}
	b.Setenv("TMPDIR", onDisk)
	b.ReportMetric(0, "ns/op") // which would time the setup too
	return &rig{Lab: testhost.NewLab(b), b: b, cdist: testhost.Binary(b)}
}

func (r *rig) must(err error) {
	r.b.Helper()
	if err != nil {
		r.b.Fatal(err)
	}
}

func (r *rig) hosts(count int, rtt time.Duration) []*testhost.Host {
	hosts := make([]*testhost.Host, count)
	for i := range hosts {
		hosts[i] = r.Debian(testhost.HostOptions{RTT: rtt})
	}
	return hosts
}

func names(hosts []*testhost.Host) []string {
	var list []string
	for _, host := range hosts {
		list = append(list, host.Name)
	}
	return list
}

// site writes the reference site and returns its directory.
func (r *rig) site(reference Reference) string {
	dir := r.b.TempDir()
	r.must(reference.Write(dir))
	return dir
}

// manifest writes a site that has nothing else, and returns its directory.
func (r *rig) manifest(text string) string {
	dir := r.b.TempDir()
	r.must(os.Mkdir(filepath.Join(dir, "manifest"), 0o755))
	r.must(os.WriteFile(filepath.Join(dir, "manifest", "init"), []byte(text+"\n"), 0o644))
	return dir
}

func (r *rig) verify(reference Reference, hosts ...*testhost.Host) {
	r.b.Helper()
	for _, host := range hosts {
		if err := reference.Verify(host.Root); err != nil {
			r.b.Fatalf("%s: %v", host.Name, err)
		}
	}
}

// config returns the command that applies a site to hosts.
func (r *rig) config(site string, hosts []*testhost.Host, flags ...string) []string {
	return slices.Concat([]string{r.cdist, "config"}, flags, []string{"-c", site}, names(hosts))
}

// measure runs a command as the controller. GNU time takes the peak size,
// because Linux counts this process's own into that of its children.
func (r *rig) measure(command ...string) cost {
	r.b.Helper()
	peakFile := filepath.Join(r.Home, "peak")
	// A file, since ssh's control masters would hold a pipe open.
	output, err := os.Create(filepath.Join(r.Home, "output"))
	r.must(err)
	defer output.Close()
	cmd := r.Command(gnuTime, append([]string{"-f", "%M", "-o", peakFile}, command...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.Home, output, output

	start := time.Now()
	err = cmd.Run()
	elapsed := time.Since(start)
	if err != nil {
		printed, _ := os.ReadFile(output.Name())
		r.b.Fatalf("%s: %v\n%s", strings.Join(command, " "), err, printed[max(0, len(printed)-4096):])
	}
	peak, err := os.ReadFile(peakFile)
	r.must(err)
	kibibytes, err := strconv.ParseFloat(strings.TrimSpace(string(peak)), 64)
	r.must(err)
	return cost{seconds: elapsed.Seconds(), megabytes: kibibytes * 1024 / 1e6}
}

// median repeats a command and returns the cost of the run in the middle.
func (r *rig) median(runs int, command ...string) cost {
	r.b.Helper()
	return medianOf(runs, func() cost { return r.measure(command...) })
}

func medianOf(runs int, run func() cost) cost {
	costs := make([]cost, size(runs, 1))
	for i := range costs {
		costs[i] = run()
	}
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.seconds, b.seconds) })
	return costs[len(costs)/2]
}

func (r *rig) report(name string, c cost) {
	r.b.ReportMetric(c.seconds, name+"-s")
	r.b.ReportMetric(c.megabytes, name+"-MB")
}

func (r *rig) compare(name string, ours, peers cost) {
	r.b.ReportMetric(ours.seconds, name+"-s")
	r.b.ReportMetric(peers.seconds, name+"-peer-s")
	r.b.ReportMetric(peers.seconds/ours.seconds, name+"-speedup")
}
