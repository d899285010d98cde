# shellcheck shell=sh disable=SC2016,SC2154
# For the gencode of the MariaDB types.

# shellcheck source=types/__postgres_role/files/findings.sh
. "$__type/../__postgres_role/files/findings.sh"

need_server MariaDB mariadb-server

# emit_sql PARTS PARAMETER...: print code that joins the expressions to a statement, and runs that.
emit_sql() {
	emit_client
	assign parts "$1"
	shift
	printf '%s\n' "{ parameters $*; execute \"\$parts\"; } | sql"
}

# message TEXT: leave a message, as one line.
message() { printf '%s\n' "$(printf %s "$1" | tr '\n' ' ')" >>"$__messages_out"; }
