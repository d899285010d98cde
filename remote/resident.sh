# shellcheck shell=sh disable=SC2154
# The marker is kept in two halves, so that a listing of variables is no frame.
cdist_frame() {
	echo "$cdist_mark1$cdist_mark2 $*" >&2
	echo "$cdist_mark1$cdist_mark2 $*"
	return "$1"
}
# Leaving through exit runs the caller's EXIT trap. stop.sh sends USR1.
trap 'exit 129' HUP PIPE TERM USR1
cdist_frame 0 $$
