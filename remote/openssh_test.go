package remote

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh/knownhosts"

	"cdist/internal/shell"
	"cdist/internal/testhost"
)

// comparison is one setup in which ssh and our client must come to the same end.
// In its texts, $NAME is the public key of that name, and DIR the directory of all files.
type comparison struct {
	known, client, server string
	agent                 string // the keys in it
	later                 string // a second host, tried after "web"
}

func comparisons() map[string]comparison {
	const (
		known     = "web $ed25519"
		acceptNew = "StrictHostKeyChecking accept-new\n"
		authority = "@cert-authority * $ca"
		second    = "Host second\nHostName web\nProxyCommand SSHD/sshd_second\n"
	)
	certified := func(name string) string { return "HostCertificate DIR/" + name + "-cert.pub" }
	return map[string]comparison{
		"known":                          {known: known},
		"unknown":                        {},
		"new":                            {client: acceptNew},
		"new, no file":                   {client: acceptNew + "UserKnownHostsFile none"},
		"changed":                        {known: "web $other", client: acceptNew},
		"old and new key":                {known: "web $other\n" + known},
		"only RSA known":                 {known: "web $rsa"},
		"known of a kind that it lacks":  {known: "web $ecdsa", client: acceptNew},
		"capitals":                       {known: "WEB $ed25519"},
		"capitals, changed":              {known: "Web $other", client: acceptNew},
		"capitals in HostName":           {known: known, client: "HostName WEB"},
		"hashed":                         {known: knownhosts.HashHostname("web") + " $ed25519"},
		"hashed, with port":              {known: knownhosts.HashHostname("[web]:2201") + " $ed25519", client: "Port 2201"},
		"wildcards":                      {known: "db,w?* $ed25519 a comment of many words"},
		"negated":                        {known: "*,!web $ed25519"},
		"broken lines":                   {known: "web ssh-ed25519 AAAA\n@odd web $other\n|1|x $other\nweb\n\t" + known + "\r"},
		"only a broken line":             {known: "web ssh-ed25519 AAAA", client: acceptNew},
		"port, bare name":                {known: known, client: "Port 2201"},
		"port, bare name of another":     {known: "web $other", client: acceptNew + "Port 2201"},
		"port, changed":                  {known: known + "\n[web]:2201 $other", client: "Port 2201"},
		"port, wildcard":                 {known: "[w*]:22?? $ed25519", client: "Port 2201"},
		"port of another":                {known: "[web]:2202 $ed25519", client: "Port 2201"},
		"port 22 in brackets":            {known: "[web]:22 $ed25519"},
		"IPv6":                           {known: "[2001:db8::a]:2201 $ed25519", client: "HostName 2001:DB8::A\nPort 2201"},
		"alias":                          {known: "old $ed25519", client: "HostKeyAlias Old\nPort 2201"},
		"revoked":                        {known: known + "\n@revoked * $ed25519"},
		"revoked for another":            {known: known + "\n@revoked db $ed25519"},
		"revoked in a list":              {known: known, client: "RevokedHostKeys DIR/ed25519.pub"},
		"authority":                      {known: authority, server: certified("good")},
		"authority, port":                {known: "@cert-authority W?b $ca", client: "Port 2201", server: certified("good")},
		"authority, alias":               {known: authority, client: "HostKeyAlias db", server: certified("db")},
		"authority of others":            {known: "@cert-authority *,!web $ca", server: certified("good")},
		"authority is no old key":        {known: authority, client: acceptNew},
		"authority is no key":            {known: "@cert-authority * $ed25519"},
		"key is no authority":            {known: "web $ca", server: certified("good")},
		"authority revoked":              {known: known + "\n" + authority + "\n@revoked * $ca", server: certified("good")},
		"another authority, key known":   {known: "@cert-authority * $other\n" + known, server: certified("good")},
		"another authority, new":         {known: "@cert-authority * $other", client: acceptNew, server: certified("good")},
		"certificate of another":         {known: authority, server: certified("db")},
		"certificate expired":            {known: authority, server: certified("expired")},
		"certificate expired, key known": {known: authority + "\n" + known, server: certified("expired")},
		"certificate, key changed":       {known: authority + "\nweb $other", server: certified("good")},
		"CASignatureAlgorithms":          {known: authority, client: "CASignatureAlgorithms -ssh-ed25519", server: certified("good")},
		"two networks, one file":         {client: acceptNew + second, later: "second"},
		"two networks, two files":        {client: acceptNew + second + "UserKnownHostsFile DIR/known_second", later: "second"},
		"two networks, nothing kept":     {client: acceptNew + "UserKnownHostsFile /dev/null\n" + second, later: "second"},
		"large groups":                   {known: known, server: "KexAlgorithms diffie-hellman-group16-sha512"},
		"weak exchange":                  {known: known, server: "KexAlgorithms diffie-hellman-group14-sha1"},
		"weak exchange added":            {known: known, client: "KexAlgorithms +diffie-hellman-group14-sha1", server: "KexAlgorithms diffie-hellman-group14-sha1"},
		"exchange removed":               {known: known, client: "KexAlgorithms -ecdh-*", server: "KexAlgorithms ecdh-sha2-nistp256"},
		"exchange replaced":              {known: known, client: "KexAlgorithms ecdh-sha2-nistp384", server: "KexAlgorithms ecdh-sha2-nistp256"},
		"weak cipher":                    {known: known, server: "Ciphers aes128-cbc"},
		"weak cipher first":              {known: known, client: "Ciphers ^aes128-cbc", server: "Ciphers aes128-cbc"},
		"cipher first that needs a MAC":  {known: known, client: "Ciphers ^aes128-ctr", server: "MACs hmac-md5"},
		"cipher removed":                 {known: known, client: "Ciphers -aes*", server: "Ciphers aes256-ctr"},
		"weak MAC":                       {known: known, server: "Ciphers aes128-ctr\nMACs hmac-sha1-96"},
		"weak MAC added":                 {known: known, client: "MACs +hmac-sha1-96", server: "Ciphers aes128-ctr\nMACs hmac-sha1-96"},
		"MAC that we lack, not needed":   {known: known, client: "MACs umac-128@openssh.com"},
		"MAC that we lack, no other":     {known: known, client: "MACs umac-128@openssh.com", server: "Ciphers aes128-ctr\nMACs hmac-sha2-256"},
		"SHA-1 host key":                 {known: "web $rsa", server: "HostKeyAlgorithms ssh-rsa"},
		"SHA-1 host key added":           {known: "web $rsa", client: "HostKeyAlgorithms +ssh-rsa", server: "HostKeyAlgorithms ssh-rsa"},
		"host key removed":               {known: known, client: "HostKeyAlgorithms -ssh-ed25519*"},
		"unknown host key first":         {known: known, client: "HostKeyAlgorithms ^rsa-sha2-512"},
		"known host key first":           {known: "web $other\nweb $rsa", client: "HostKeyAlgorithms rsa-sha2-256,ssh-ed25519"},
		"short host key":                 {known: "web $rsa", client: "RequiredRSASize 3072"},
		"short user key":                 {known: known, client: "RequiredRSASize 3072\nIdentityFile DIR/rsa"},
		"RSA user key":                   {known: known, client: "IdentityFile DIR/rsa"},
		"user key removed":               {known: known, client: "PubkeyAcceptedAlgorithms -ssh-ed25519"},
		"SHA-1 user key":                 {known: known, client: "IdentityFile DIR/rsa", server: "PubkeyAcceptedAlgorithms ssh-rsa"},
		"SHA-1 user key alone":           {known: known, client: "IdentityFile DIR/rsa\nPubkeyAcceptedKeyTypes ssh-rsa", server: "PubkeyAcceptedAlgorithms ssh-rsa"},
		"full agent, own key last":       {known: known, agent: "k1 k2 k3 k4 k5 k6 id_ed25519"},
		"full agent, own key not in it":  {known: known, agent: "k1 k2 k3 k4 k5 k6"},
		"full agent, good key sixth":     {known: known, agent: "k1 k2 k3 k4 k5 rsa k6"},
		"full agent, named key last":     {known: known, client: "IdentityFile DIR/rsa", agent: "k1 k2 k3 k4 k5 k6 rsa"},
		"agent before many files":        {known: known, client: strings.ReplaceAll(" k1 k2 k3 k4 k5 k6", " ", "\nIdentityFile DIR/"), agent: "rsa"},
		"IdentitiesOnly":                 {known: known, client: "IdentitiesOnly yes\nIdentityFile DIR/k1", agent: "rsa"},
	}
}

const makeKeys = `
for name in id_ed25519 ed25519 other ca k1 k2 k3 k4 k5 k6; do ssh-keygen -q -N '' -t ed25519 -f $name; done
ssh-keygen -q -N '' -t rsa -b 2048 -f rsa
ssh-keygen -q -N '' -t ecdsa -f ecdsa
certify() { name=$1; shift; cp ed25519.pub "$name.pub"; ssh-keygen -q -s ca -h -I test "$@" "$name.pub"; }
certify good -n web
certify db -n db
certify expired -n web -V 20010101:20020101
cat id_ed25519.pub rsa.pub >authorized
`

// Each connection has an sshd of its own on a throw-away host as its ProxyCommand, so names and ports
// are free to choose and nothing is dialled.
func TestAcceptsAndRefusesAsOpenSSH(t *testing.T) {
	testhost.Need(t, "ssh", "sshd", "ssh-keygen", "ssh-add")
	host := testhost.NewLab(t).Debian(testhost.HostOptions{})
	dir := sshDir{t, useHome(t, host.Root+"/root")}
	dir.write("config", "")
	generate := exec.Command("sh", "-ec", makeKeys)
	generate.Dir = dir.path("")
	must(t, generate.Run())
	sshd := host.Command("/usr/sbin/sshd", "-i", "-f")
	inHost := strings.NewReplacer(dir.path(""), "/root/.ssh")
	start := script(t, "exec "+shell.Join(sshd.Args...)+` "/root/.ssh/$1"`)
	expand := func(text string) string {
		return os.Expand(strings.NewReplacer("DIR", dir.path(""), "SSHD/", start+" ").Replace(text), func(name string) string {
			return strings.Join(strings.Fields(dir.read(name + ".pub"))[:2], " ")
		}) + "\n"
	}
	const server = "AuthorizedKeysFile DIR/authorized\nStrictModes no\nUsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nLogLevel QUIET\n"
	dir.write("sshd_second", inHost.Replace(expand(server+"HostKey DIR/other")))
	outcomes := map[bool]int{}
	for name, c := range comparisons() {
		t.Run(name, func(t *testing.T) {
			dir.write("sshd_web", inHost.Replace(expand(c.server+"\n"+server+"HostKey DIR/ed25519\nHostKey DIR/rsa")))
			// ssh looks for the default names in the account's home, so it is told ours.
			defaults := ""
			if !strings.Contains(c.client, "IdentityFile") {
				defaults = "IdentityFile DIR/id_ed25519"
			}
			config := c.client + "\nHost *\nProxyCommand SSHD/sshd_web\nUserKnownHostsFile DIR/known_hosts\n" +
				"GlobalKnownHostsFile none\nUpdateHostKeys no\nBatchMode yes\nStrictHostKeyChecking yes\nUser root\n"
			dir.write("config", expand(config))
			dir.write("config_ssh", dir.read("config")+expand(defaults))
			t.Setenv("SSH_AUTH_SOCK", startAgent(t, dir, strings.Fields(c.agent)))

			// try gives the outcomes and what is on record afterwards.
			try := func(connect func(host string) error) (result, said string) {
				dir.write("known_hosts", expand(c.known))
				dir.write("known_second", "")
				for _, host := range strings.Fields("web " + c.later) {
					err := connect(host)
					outcomes[err == nil]++
					result, said = result+fmt.Sprintln(host, "accepted:", err == nil), said+fmt.Sprintln(err)
				}
				return result + dir.read("known_hosts") + dir.read("known_second"), said
			}
			want, theirs := try(func(host string) error {
				if output, err := exec.Command("ssh", "-F", dir.path("config_ssh"), host, "true").CombinedOutput(); err != nil {
					return fmt.Errorf("%w: %s", err, output)
				}
				return nil
			})
			for _, reader := range []string{"ssh -G", "library"} {
				if reader == "library" {
					t.Setenv("PATH", "/nonexistent")
				}
				d := newDialer(t)
				got, ours := try(func(host string) error { return logIn(t, d, host) })
				if got != want {
					t.Errorf("with %s:\n%s%s\nssh:\n%s%s", reader, got, ours, want, theirs)
				}
			}
		})
	}
	if outcomes[true] == 0 {
		t.Error("not even ssh could log in")
	}
}

func logIn(t *testing.T, d *Dialer, host string) error {
	e, _, err := d.resolve(t.Context(), Target{Host: host}, Options{}, "root")
	if err != nil {
		return err
	}
	c, err := d.connect(t.Context(), e, nil)
	if err == nil {
		c.fail(net.ErrClosed)
	}
	return err
}

// startAgent returns the socket of an agent that holds the keys, or "" for none.
func startAgent(t *testing.T, dir sshDir, names []string) string {
	if len(names) == 0 {
		return ""
	}
	socket := dir.path("agent")
	agent := exec.Command("ssh-agent", "-D", "-a", socket)
	announcement, err := agent.StdoutPipe()
	must(t, err)
	must(t, agent.Start())
	t.Cleanup(func() { _ = agent.Process.Kill(); _ = agent.Wait(); os.Remove(socket) })
	_, err = announcement.Read(make([]byte, 4096))
	must(t, err)
	add := exec.Command("ssh-add", names...)
	add.Dir, add.Env = dir.path(""), []string{"SSH_AUTH_SOCK=" + socket}
	must(t, add.Run())
	return socket
}
