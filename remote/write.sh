# shellcheck shell=sh
# cdist_write text|bytes new|append FILE DATA: DATA is literal text, or a printf format.
cdist_write() {
	if [ "$2" = new ]; then "cdist_$1" "$4" >|"$3"; else "cdist_$1" "$4" >>"$3"; fi
}
if [ -n "${KSH_VERSION-}" ]; then
	cdist_text() { print -rn -- "$1"; }
else
	cdist_text() { printf %s "$1"; }
fi
# shellcheck disable=SC2059
if [ -n "${YASH_VERSION-}" ]; then
	# The builtin reads an octal escape as a character, not as a byte.
	cdist_bytes() { env printf "$1"; }
else
	cdist_bytes() { printf "$1"; }
fi
