package booted

import (
	"testing"

	"cdist/internal/e2e"
)

const serverManifest = `
__package locales
__localedef de_DE.UTF-8
__locale_system LANG --value de_DE.UTF-8
__package postgresql
__service postgresql --state running --enable

__package curl
__package nginx
__link /etc/nginx/sites-enabled/default --state absent --notify __service/nginx
__file /etc/nginx/conf.d/site.conf --source "$__files/site.conf" --mode 644 --notify __service/nginx
__service nginx --state running --enable

__group staffers
for name in ada bob; do
	__user $name --create-home --home /home/$name --shell /bin/sh --gid staffers
	__ssh_authorized_keys $name --key "$(cat "$__files/$name.pub")"
done

__user app --system
__systemd_unit app.service --source "$__files/app.service" --enablement-state enabled
__directory /etc/systemd/system/app.service.d --mode 755
__file /etc/systemd/system/app.service.d/port.conf --source "$__files/port.conf" --mode 644 --notify __service/app
__service app --state running
`

func TestFreshHostBecomesAServerInOneRun(t *testing.T) {
	s := boot(t)
	s.Write("files/site.conf", `server { listen 80; return 200 "ours\n"; }`)
	s.Write("files/app.service", "[Service]", "User=app", sleeps, installs)
	s.Write("files/port.conf", "[Service]", "Environment=PORT=8080")
	for _, name := range []string{"ada", "bob"} {
		e2e.Start(t, s.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", s.Dir+"/files/"+name)).Exits(0)
	}
	s.Converge(serverManifest)

	s.Prints("curl -s 127.0.0.1; ls /etc/nginx/sites-enabled", "ours\n")
	s.Prints(`runuser -u postgres -- psql -Atc "select datcollate from pg_database where datname = 'postgres'"`, "de_DE.UTF-8\n")
	s.runsWith("app", "PORT=8080")
	s.PrintsWords("systemctl is-enabled app nginx postgresql; stat -c %U /proc/$(systemctl show -P MainPID app)", "enabled enabled enabled app")
	login := func(name, key string) *e2e.Run {
		return e2e.Start(t, s.Command("ssh", "-o", "BatchMode=yes", "-o", "IdentitiesOnly=yes", "-i", s.Dir+"/files/"+key, name+"@"+s.Name, "id -un"))
	}
	login("ada", "ada").Exits(0).Matches("^ada$")
	login("bob", "bob").Exits(0).Matches("^bob$")
	login("ada", "bob").Exits(255)
}
