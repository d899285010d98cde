package servers

import (
	"strings"
	"testing"
)

func TestPostgreSQL(t *testing.T) {
	s := boot(t)
	manifest := []string{
		"__package postgresql",
		"__postgres_extension shop:unaccent",
		"__postgres_database shop --owner shop --encoding utf-8",
		"__postgres_role shop --login --password " + mark,
		"__postgres_conf log_statement --value all",
	}
	s.Check(manifest...).Exits(driftStatus)
	s.Check("__postgres_role shop --state absent").Exits(0)
	s.Apply("__postgres_role shop").Exits(1).Contains("PostgreSQL is not installed")
	// A cluster takes its encoding from the system's locale.
	s.Sh("echo LANG=C.UTF-8 >/etc/default/locale")
	s.Converge(manifest...)
	s.Prints(postgresLogin("shop", mark, "shop", "select unaccent('é')"), "e\n")

	s.step("passwords", postgresPasswords)
	s.step("flags", postgresFlags)
	s.step("databases", postgresDatabases)
	s.step("settings", postgresSettings)
	s.logsLackPasswords("/var/log/postgresql")

	s.Converge("__postgres_role shop --state absent", "__postgres_database shop --owner shop --state absent", "__postgres_extension shop:unaccent --state absent")
	s.Prints(psql("select count(*) from pg_roles where rolname = 'shop'"), "0\n")
	s.Sh("systemctl stop postgresql@*")
	s.Apply("__postgres_conf work_mem --state absent").Exits(1).Contains("PostgreSQL does not answer", "Is the server running")
}

func psql(query string) string { return "cd /; runuser -u postgres -- psql -qAtc " + q(query) }

func postgresLogin(role, password, database, query string) string {
	return "PGUSER=" + q(role) + " PGPASSWORD=" + q(password) + " PGDATABASE=" + q(database) + " psql -h 127.0.0.1 -Atc " + q(query)
}

func postgresPasswords(s site) {
	role := "__postgres_role " + q(oddName) + " --login"
	// The server normalises the second, and the last is longer than a block of HMAC.
	for _, password := range []string{oddPassword, mark + "\u00a0e\u0301\u00adﬁ", strings.Repeat(mark, 20)} {
		s.Check(role + " --password " + q(password)).Exits(driftStatus)
		s.hides()
		s.Config("--check").Exits(0)
		s.Prints(postgresLogin(oddName, password, "postgres", "select current_user"), oddName+"\n")
	}
	s.Check(role).Exits(0)
	s.mends(role + " --password ''")
	s.Prints(psql("select rolpassword is null from pg_authid where rolname like 'O%'"), "t\n")
	s.mends(role + " --state absent")

	hash := strings.TrimSpace(s.Sh(psql("select rolpassword from pg_authid where rolname = 'shop'")))
	s.Converge("__postgres_role copy --login --password " + q(hash))
	s.Prints(postgresLogin("copy", mark, "postgres", "select 1"), "1\n")
	s.Sh(psql("alter role copy password 'md5" + s.Sh("printf " + mark + "copy | md5sum")[:32] + "'"))
	s.Check("__postgres_role copy --login --password " + mark).Exits(0)
	s.Check("__postgres_role copy --login --password other").Exits(driftStatus)
}

func postgresFlags(s site) {
	flags := psql("select rolcanlogin, rolcreatedb, rolcreaterole, rolsuper, rolinherit from pg_roles where rolname = 'admin'")
	s.Converge("__postgres_role admin --createdb --superuser")
	s.Prints(flags, "f|t|f|t|f\n")
	s.mends("__postgres_role admin --login --createrole --inherit")
	s.Prints(flags, "t|f|t|f|t\n")
	s.Apply("__postgres_role postgres --password " + mark).Exits(1).Contains("has to stay a superuser")
	s.Apply("__postgres_role " + strings.Repeat("é", 32)).Exits(1).Contains("63 bytes")
}

func postgresDatabases(s site) {
	database, extension := "__postgres_database "+q(oddName), "__postgres_extension "+q(oddName+":uuid-ossp")
	s.Converge(database+" --encoding latin1 --lc-collate POSIX --lc-ctype C", extension)
	s.mends("__postgres_role "+q(oddName), database+" --owner "+q(oddName))
	s.Prints(psql("select datname, pg_get_userbyid(datdba) = datname, datcollate from pg_database where encoding = 8"), oddName+"|t|C\n")
	s.Apply(database + " --encoding UTF8").Exits(1).Contains("another --encoding")
	s.mends(extension + " --state absent")
	s.mends(database + " --state absent")
	s.Apply(extension).Exits(1).Contains("there is no database")
	s.Apply("__postgres_extension unaccent").Exits(1).Contains("DATABASE:EXTENSION")
	s.Converge("__postgres_database copy --template shop")
	s.Check("__postgres_extension copy:unaccent").Exits(0)
}

func postgresSettings(s site) {
	const prefix = `%m 'a' \ "é" $x `
	s.Converge("__postgres_conf work_mem --value 8192kB", "__postgres_conf TimeZone --value Asia/Tokyo",
		"__postgres_conf log_line_prefix --value "+q(prefix), `__postgres_conf search_path --value '"$user",Public , "a,B"'`)
	s.Prints(psql("show work_mem; show timezone; show log_line_prefix; show search_path"), "8MB\nAsia/Tokyo\n"+prefix+"\n\"$user\", public, \"a,B\"\n")
	s.mends("__postgres_conf work_mem --state absent")
	s.Prints(psql("show work_mem"), "4MB\n")
	s.Apply("__postgres_conf work_mem --value much").Exits(1).Contains("invalid value")
	s.Apply("__postgres_conf no_such_setting --value 1").Exits(1).Contains("unrecognized configuration parameter")
	s.Apply("__postgres_conf shared_preload_libraries --value ''").Exits(1).Contains("--state absent")

	const (
		libraries = "__postgres_conf shared_preload_libraries "
		restarts  = " --notify __service/postgresql\n__service postgresql --state running"
	)
	for _, change := range []struct{ parameters, shows string }{
		{"--value pg_stat_statements,auto_explain", "pg_stat_statements, auto_explain\n"},
		{"--state absent", "\n"},
	} {
		s.Apply(libraries + change.parameters).Exits(0).Contains("only when PostgreSQL is restarted")
		s.mends("__postgres_conf auto_explain.log_analyze --value on", libraries+change.parameters+restarts)
		s.Prints(psql("show shared_preload_libraries"), change.shows)
	}

	s.Sh("echo no_such_setting = 1 | tee -a /etc/postgresql/*/main/postgresql.conf")
	s.Apply("__postgres_conf work_mem --value 9MB").Exits(1).Contains("pg_file_settings")
	s.Sh("sed -i /^no_such_setting/d /etc/postgresql/*/main/postgresql.conf")
	s.mends("__postgres_conf work_mem --value 9MB")
	s.Prints(psql("show work_mem"), "9MB\n")
}
