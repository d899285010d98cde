# shellcheck shell=sh
# cdist_write literal|bytes new|append FILE DATA
cdist_write() {
	if [ "$2" = new ]; then "cdist_$1" "$4" >|"$3"; else "cdist_$1" "$4" >>"$3"; fi && return
	# Shells do not say why a builtin could not write, but dd does.
	[ ! -f "$3" ] || dd if=/dev/zero bs=65536 count=1 2>&1 >>"$3" | sed '/^dd:/!d' >&2
	return 1
}
