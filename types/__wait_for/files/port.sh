# shellcheck shell=sh disable=SC2016,SC2154
has() { command -v "$1" >/dev/null; }

listens() {
	cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | grep -q ":$(printf %04X "$port") 0*:0000 0A "
}

connects() {
	if has bash; then
		bash -c ': <>"/dev/tcp/$0/$1"' "$host" "$port"
	elif has nc; then
		case $(nc --help 2>&1) in
		*BusyBox*-e\ PROG*) nc "$host" "$port" -e true ;;
		*BusyBox*) nc "$host" "$port" >/dev/null ;;
		*) nc -z "$host" "$port" ;;
		esac
	elif has telnet; then
		telnet "$host" "$port" 2>&1 | grep -qE 'Connected to|Entering character mode'
	else
		echo 'to connect to a port, the target needs bash, nc or telnet'
		: >"$__object/hopeless"
		exit 1
	fi
}

read -r port <"$__object/parameter/port"
host=localhost
if [ -f "$__object/parameter/host" ]; then
	read -r host <"$__object/parameter/host"
elif [ -r /proc/net/tcp ]; then
	listens || { echo "nothing listens on port $port" && exit 1; }
	exit 0
fi
connects || { echo "port $port of $host takes no connection" && exit 1; }
