package native

import (
	"crypto/ed25519"
	"encoding/binary"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"cdist/internal/testhost"
)

// manyCalls holds the ways to fill one file. In each call, "#" stands for its
// number, "?" for a value that changes, and KEY for a public key.
var manyCalls = map[string]string{
	"authorized_key": "__ssh_authorized_key|#|--key|KEY|--comment|?",
	"block":          "__block|#|--text|# ?",
	"cron":           "__cron|#|--user|root|--hour|?|--command|true #",
	"fstab":          "__fstab|/mnt/#|--device|/dev/#|--options|o?",
	"hosts":          "__hosts|h#|--ip|10.0.0.?",
	"ini":            "__ini|k#|--section|s|--value|?",
	"ini_sections":   "__ini|#|--key|k|--section|s#|--value|?",
	"interface":      "__network_interface|e#|--address|10.?.0.1/24",
	"json":           "__json|s.k#|--value|?",
	"key_value":      "__key_value|k#|--delimiter|=|--value|?",
	"line":           "__line|#|--line|# ?",
	"line_after":     "__line|#|--line|# ?|--after|^.top",
	"line_before":    "__line|#|--line|# ?|--before|^.top",
	"line_regex":     "__line|#|--line|k#=?|--regex|^k#=|--state|replace",
	"shellvar":       "__shellvar|K#|--value|?",
	"sshd_match":     "__sshd_config|#|--option|MaxSessions|--match|User u#|--value|?",
	"sshd_values":    "__sshd_config|#|--option|AllowUsers|--value|u#.?",
	"toml":           "__toml|s#.k|--value|?",
	"yaml":           "__yaml|s.k#|--value|?",
}

var purgeFilters = map[string]string{"__cron": "|--user|root", "__key_value": "|--delimiter|="}

func numberedCalls(call string, count int, value string, absent bool) (calls []string) {
	if absent {
		call = strings.TrimSuffix(call, "|--state|replace") + "|--state|absent"
	}
	for n := range count {
		seed := binary.BigEndian.AppendUint64(make([]byte, ed25519.PublicKeySize-8), uint64(n))
		key := ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(ed25519.PublicKey(seed))))
		calls = append(calls, strings.NewReplacer("#", strconv.Itoa(n), "?", value, "KEY", strings.TrimSpace(string(key))).Replace(call)+"|--file|@/f")
	}
	return calls
}

var growthStages = []struct{ name, value string }{{"new", "1"}, {"converged", "1"}, {"changed", "2"}, {"purged", "2"}, {"absent", "2"}}

// costs reads a meter around each stage, from the declarations to the rendered
// write with its diff.
func costs(t testing.TB, call string, count int, meter func() float64) (spent []float64) {
	b := local(t)
	if !strings.HasPrefix(call, "__json") {
		b.put("f", "#top\n")
	}
	b.host.WantDiffs, b.host.Fact = true, func(name string) (string, bool) { return "Debian", name == "os.family" }
	for _, stage := range growthStages {
		calls := numberedCalls(call, count, stage.value, stage.name == "absent")
		if stage.name == "purged" {
			kind, _, _ := strings.Cut(call, "|")
			calls = append(calls[count/2:], "__purge|p|--keep|*top|--file|@/f|--type|"+kind+purgeFilters[kind])
		}
		objects := b.objects(calls)
		start := meter()
		b.meddle = func() { spent = append(spent, meter()-start) }
		check(b.runObjects(b.newDriver(), objects, objects).err)
	}
	return spent
}

func allocations() float64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.Mallocs)
}

func TestAllocationsGrowLinearly(t *testing.T) {
	testhost.OnlyInCI(t)
	for name, call := range manyCalls {
		small, large := costs(t, call, 100, allocations), costs(t, call, 400, allocations)
		for i, stage := range growthStages {
			if large[i] > 5*small[i] {
				t.Errorf("%s, %s: 100 records take %.0f allocations, and 400 take %.0f", name, stage.name, small[i], large[i])
			}
		}
	}
}

func TestMovingRecordsListsTheirOldFileOnce(t *testing.T) {
	move := func(count int) float64 {
		b := local(t)
		put(b.site+"/types/__pair/mapper/use", "key_value\nfile="+b.root+"/f\nalso="+b.root+"/old\n")
		put(b.site+"/types/__pair/attributes/value", "The value.\n\nProperty: yes\n")
		var calls []string
		for n := range count {
			calls = append(calls, fmt.Sprintf("__pair k%d --value 1", n))
		}
		b.sh(fmt.Sprintf("seq 0 %d | sed 's/.*/k&=1/' >old", count-1))
		start := allocations()
		check(b.run(calls...).err)
		b.has("old", "")
		return allocations() - start
	}
	if small, large := move(100), move(400); large > 5*small {
		t.Errorf("100 records take %.0f allocations, and 400 take %.0f", small, large)
	}
}

// BenchmarkGrowth reports the processor time for 10,000 records of one file, and its ratio to that for 1,000.
func BenchmarkGrowth(b *testing.B) {
	seconds := func() float64 {
		var usage syscall.Rusage
		check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
	}
	for _, name := range slices.Sorted(maps.Keys(manyCalls)) {
		b.Run(name, func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			small, large := costs(b, manyCalls[name], 1000, seconds), costs(b, manyCalls[name], 10_000, seconds)
			for i, stage := range growthStages {
				b.ReportMetric(large[i], stage.name+"-s")
				b.ReportMetric(large[i]/small[i], stage.name+"-growth")
			}
		})
	}
}
