package host

import (
	"cmp"
	"context"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"cdist/remote"
)

// nameLookupLimit keeps a dead name server from holding up a run for the sake
// of two variables that few sites use.
const nameLookupLimit = 2 * time.Second

// lookUpNames gives $__target_host, $__target_hostname and $__target_fqdn.
func lookUpNames(ctx context.Context, target remote.Target, options remote.Options) []string {
	ctx, cancel := context.WithTimeout(ctx, nameLookupLimit)
	defer cancel()
	network := "ip"
	if options.Family != 0 {
		network += strconv.Itoa(options.Family)
	}
	var names []string
	if target.Local {
		name, _ := os.Hostname() // like a failed look-up, an error leaves the name empty
		names = []string{name}
	} else if addresses, err := net.DefaultResolver.LookupIP(ctx, network, cmp.Or(options.Address, target.Host)); err == nil {
		names, _ = net.DefaultResolver.LookupAddr(ctx, addresses[0].String())
	}
	hostname, fqdn := "", ""
	for _, name := range names {
		name = strings.TrimSuffix(name, ".")
		hostname = cmp.Or(hostname, name)
		if strings.Contains(name, ".") {
			fqdn = cmp.Or(fqdn, name)
		}
	}
	return []string{"__target_host=" + target.Host, "__target_hostname=" + hostname, "__target_fqdn=" + cmp.Or(fqdn, hostname, target.Host)}
}
