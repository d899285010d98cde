package servers

import (
	"testing"

	"cdist/internal/e2e"
)

func TestMariaDB(t *testing.T) {
	s := boot(t)
	s.Host.WriteFile("/etc/mysql/conf.d/logs.cnf", "[mysqld]\ngeneral_log\nslow_query_log\nlong_query_time=0\nlog_bin\nsql_mode=ANSI,NO_BACKSLASH_ESCAPES\n")
	const shop = "__mysql_database shop --user shop --password " + mark
	s.Check("__package mariadb-server", shop).Exits(driftStatus)
	s.Apply(shop).Exits(1).Contains("MariaDB is not installed")
	s.Converge("__package mariadb-server", shop)
	s.Sh(mariadbLogin("shop", mark, "create table shop.items (name text, price int, `order` int)"))

	s.step("accounts", mariadbAccounts)
	s.step("privileges", mariadbPrivileges)
	s.step("wildcards", mariadbWildcards)
	s.Sh("grep -q items /var/lib/mysql/*-slow.log")
	s.logsLackPasswords("/var/lib/mysql")

	e2e.Contains(t, s.Converge("__mysql_database shop --user shop --state absent"), "revoke all privileges on shop.* from shop@localhost\n", "drop user shop@localhost\n", "drop database shop\n")
	s.Prints(mariadb("show databases like 'shop'; select user from mysql.user where user = 'shop'"), "")
	s.Sh("systemctl stop mariadb")
	s.Apply("__mysql_database shop --state absent").Exits(1).Contains("MariaDB does not answer")
}

const mariadbClient = "mariadb --default-character-set=utf8mb4 -NBre "

func mariadb(query string) string { return mariadbClient + q("set sql_mode = ''; "+query) }

func mariadbLogin(user, password, query string) string {
	return "MYSQL_PWD=" + q(password) + " " + mariadb(query) + " -u " + q(user)
}

func mariadbAccounts(s site) {
	name := oddName + "\nz"
	user := "__mysql_user odd --host LocalHost --name " + q(name)
	rest := []string{"__mysql_database odd --name " + q(name), "__mysql_privileges odd --user " + q(name) + " --database " + q(name)}
	s.Manifest(append([]string{user + " --password " + q(oddPassword)}, rest...)...)
	s.hides()
	s.Config("--check").Exits(0)
	s.Prints(mariadbLogin(name, oddPassword, "show databases like 'O%'"), name+"\n")
	e2e.Contains(s.T, s.mends(user+" --password "+q(mark+"\xe9")), "__mysql_user/odd:change ")
	s.Sh(mariadbLogin(name, mark+"\xe9", "do 1"))
	s.Check(user).Exits(0)
	s.mends(user + " --password ''")
	s.Sh(mariadbLogin(name, "", "do 1"))
	s.mends(user+" --state absent", rest[0]+" --state absent")

	// Root keeps the socket, or the second run could not log in.
	s.mends("__mysql_user root --password " + mark)
	s.Sh(mariadb("create user local@localhost identified via unix_socket"))
	s.Apply("__mysql_user local --password " + mark).Exits(1).Contains("plugin unix_socket")
}

func mariadbPrivileges(s site) {
	const on = "__mysql_privileges p --user clerk --database "
	grants := mariadb("show grants for clerk@localhost") + " | sort"
	s.Apply(on + "shop").Exits(1).Contains("there is no account clerk@localhost")
	s.Converge(on+"shop --privileges 'Insert,select, grant  option'", "__mysql_user clerk")
	s.mends(on + "shop --privileges 'insert, drop' --state absent")
	s.mends(on + "shop --table items --privileges 'delete, update (Price, order)'")
	s.mends(on + "shop --table items --privileges 'update(order)' --state absent")
	s.mends(on + "'*' --privileges 'replication client'")
	s.Prints(grants, "GRANT BINLOG MONITOR ON *.* TO `clerk`@`localhost`\n"+
		"GRANT SELECT ON `shop`.* TO `clerk`@`localhost` WITH GRANT OPTION\n"+
		"GRANT UPDATE (`price`), DELETE ON `shop`.`items` TO `clerk`@`localhost`\n")
	s.mends(on + "shop")
	s.Check(on + "shop --privileges select").Exits(0)
	for _, level := range []string{"shop", "shop --table items", "'*'"} {
		s.mends(on + level + " --state absent")
	}
	s.Prints(grants, "GRANT USAGE ON *.* TO `clerk`@`localhost`\n")
	s.Apply(on + "shop --privileges selcet").Exits(1).Contains("SELCET")
	s.Apply(on + "shop --privileges 'select; drop database shop'").Exits(1).Contains("--privileges")
}

func mariadbWildcards(s site) {
	e2e.Contains(s.T, s.Converge("__mysql_database app_1 --user app", "__mysql_database appx1"), "__mysql_user/app:create user app@localhost\n",
		"__mysql_privileges/app_1/app:grant all privileges on app_1.* to app@localhost\n", "__mysql_database/app_1:create database app_1\n")
	s.Prints(mariadbLogin("app", "", "show databases like 'app%'"), "app_1\n")
	s.Sh(mariadb("grant select on old_1.* to app@localhost"))
	const old = "__mysql_privileges old --user app --database old_1 --privileges "
	s.Check(old + "select").Exits(0)
	s.mends(old + "insert")
	s.Prints(mariadb("select db, select_priv, insert_priv from mysql.db where db like 'old%'"), "old_1\tY\tY\n")
	s.mends(old + "all --state absent")
	s.Prints(mariadb("select db from mysql.db where db like 'old%'"), "")
}
