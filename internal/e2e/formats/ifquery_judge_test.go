package formats

import (
	"net"
	"strconv"
	"strings"
	"testing"

	"cdist/internal/e2e"
)

const interfacesFile = "/srv/interfaces"

// ifquerySays gives an interface's settings, with the netmask as a length.
func ifquerySays(s *e2e.Site, name string) map[string]string {
	said := settings(e2e.Start(s.T, s.OnHost("/usr/sbin/ifquery", "-i", interfacesFile, name)).Output())
	if mask := net.ParseIP(said["netmask"]).To4(); mask != nil {
		length, _ := net.IPMask(mask).Size()
		said["netmask"] = strconv.Itoa(length)
	}
	return said
}

// judgeInterface wants ifquery to show what an accepted call asks for, and all else as it was.
func judgeInterface(s *e2e.Site, before, address, netmask, gateway string) attempt {
	s.T.Helper()
	writeAll(s, interfacesFile, before)
	wanted, neighbour := ifquerySays(s, "test0"), ifquerySays(s, "test1")
	call := "__network_interface test0 --file " + interfacesFile
	for _, given := range [][2]string{{"address", address}, {"netmask", netmask}, {"gateway", gateway}} {
		if name, value := given[0], given[1]; value != "" {
			call += " --" + name + " " + value
			var length string
			if wanted[name], length, _ = strings.Cut(value, "/"); length != "" {
				wanted["netmask"] = length
			}
		}
	}
	a := try(s, call, interfacesFile, before)
	after, neighbourAfter := ifquerySays(s, "test0"), ifquerySays(s, "test1")
	for _, name := range []string{"address", "netmask", "gateway", "mtu"} {
		if a.accepted && after[name] != wanted[name] || neighbourAfter[name] != neighbour[name] {
			s.T.Errorf("ifquery says %v and %v, want the %s %q: %s", after, neighbourAfter, name, wanted[name], a.story)
		}
	}
	return a
}

func TestIfqueryJudgesTypedFiles(t *testing.T) {
	s := judged(t, "ifquery")
	const static, template = "iface test0 inet static\n", "iface base inet static\n netmask 16\n"
	for _, c := range []struct{ before, address, netmask, refusal string }{
		{static + " address 10.0.0.5\n netmask 255.255.0.0\n", "10.0.0.5/24", "", ""},
		{static + " address 10.0.0.5/24\n netmask 255.255.0.0\n", "10.0.0.5/24", "", ""},
		{static + " address 10.0.0.5/24\n", "10.0.0.6", "", ""},
		{static + " address 10.0.0.5 # main\n netmask 8\n netmask 24\n", "10.0.0.5", "8", ""},
		{"iface test0 inet6 static\n address fd00::1\n netmask 48\n", "fd00::1/64", "", ""},
		{static, "10.0.0.5/24", "16", "disagree"},
		{static + " address 10.0.0.5/24\n address 10.0.0.6/24\n", "10.0.0.7/24", "", ":3:"},
		{"iface test0 inet dhcp\n", "10.0.0.5/24", "", "--method static"},
		{"auto test0\niface test0\n address 10.0.0.5/24\n", "10.0.0.6/24", "", ":2: this stanza names no family"},
		{template + "iface test0 inherits base\n", "10.0.0.6", "", ":3: this stanza names no family"},
		{template + "iface test0 inet static inherits base\n address 10.0.0.5/24\n", "10.0.0.5/24", "", "inherits its netmask"},
		{template + "iface test0 inet static inherits base\n address 10.0.0.5\n", "10.0.0.6", "", ""},
		{"\xef\xbb\xbf" + static, "10.0.0.5/24", "", "byte order mark"},
	} {
		judgeInterface(s, c.before, c.address, c.netmask, "").want(t, c.refusal)
	}
	for _, header := range []string{"inet statik", "inet auto", "inet6 auto", "inet4 dhcp", "can static"} {
		writeAll(s, interfacesFile, "iface test0 "+header+"\n")
		known := ifquerySays(s, "test0")["ifquery"] == ""
		writeAll(s, interfacesFile, "")
		family, method, _ := strings.Cut(header, " ")
		if a := try(s, "__network_interface test0 --file "+interfacesFile+" --family "+family+" --method "+method); a.accepted != known {
			t.Errorf("ifquery accepts: %v, but: %s", known, a.story)
		}
	}
}

func TestIfqueryJudgesGeneratedFiles(t *testing.T) {
	s := judged(t, "ifquery")
	eachSeed(func(d dice) {
		stanza := func(name string) string {
			options := []string{
				"address" + d.pick(" ", "\t", " \\\n ") + d.pick("10.0.0.5", "10.0.0.5/24", "10.0.0.6/16"), d.pick("", "netmask 255.255.0.0", "netmask 24 "),
				d.pick("", "gateway 10.0.0.1"), d.pick("", "mtu 1400"), d.pick("# netmask 8", "up true \\\n netmask 8"),
			}
			d.Shuffle(len(options), func(i, j int) { options[i], options[j] = options[j], options[i] })
			return d.pick("", "auto "+name+"\n") + "iface " + name + " inet static\n" + strings.Join(options, "\n"+d.pick("", "\t", "    ")) + "\n"
		}
		own, other := stanza("test0"), stanza("test1")
		address, netmask := d.pick("", "10.0.0.5", "10.0.0.7", "10.0.0.5/24", "10.0.0.7/20"), ""
		if !strings.Contains(address, "/") {
			netmask = d.pick("", "", "16", "22")
		}
		judgeInterface(s, d.pick(own+other, other+own), address, netmask, d.pick("", "10.0.0.2")).want(t, "")
	})
}
