# shellcheck shell=sh disable=SC2154,SC2317
# The marker is kept in two halves, so that a listing of variables is no frame.
cdist_frame() {
	echo "$cdist_mark1$cdist_mark2 $*" >&2
	echo "$cdist_mark1$cdist_mark2 $*"
	return "$1"
}
# The caller may redefine cdist_clean_up. A signal runs it too, since one that
# is pending as the shell ends would cut the EXIT trap short. stop.sh sends USR1.
cdist_clean_up() { :; }
cdist_leave() {
	trap '' HUP PIPE TERM USR1
	cdist_clean_up
	cdist_clean_up() { :; }
}
trap cdist_leave EXIT
trap 'cdist_leave; exit 129' HUP PIPE TERM USR1
cdist_frame 0 $$
