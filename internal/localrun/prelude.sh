# shellcheck shell=sh
# Helpers for annotated manifests. Both run in a command substitution.

# Prints the file that `.` should read in place of $1.
__cdist_source() {
	{ set +aeux; unset -f command; } 2>/dev/null
	__cdist_tool traced-source "$1" 2>/dev/null || command printf %s "$1"
}

# Reports the command $1, at position $2, if the shell is not going to find it.
__cdist_check() {
	{ set +aeux; unset -f command; } 2>/dev/null
	command -v "$1" >/dev/null || __cdist_tool unknown-type "$1" "$2"
}
