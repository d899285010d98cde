# shellcheck shell=sh disable=SC2016,SC2154
# For the gencode of the PostgreSQL types.

# shellcheck source=types/__postgres_role/files/findings.sh
. "$__type/../__postgres_role/files/findings.sh"

need_server PostgreSQL postgresql

# check_length NAME: refuse a name that the server would cut short.
check_length() {
	[ $(($(printf %s "$1" | wc -c))) -le 63 ] || fail "$1 is longer than the 63 bytes that PostgreSQL allows"
}

# emit_sql STATEMENT [PARAMETER...]: print code that runs it, with psql variables for the id and the parameters.
emit_sql() {
	emit_client
	assign statement "$1"
	shift
	printf '%s\n' "{ variable id \"\$__object_id\"; parameters $*; printf '%s;\\n' \"\$statement\"; } | sql >/dev/null"
}
