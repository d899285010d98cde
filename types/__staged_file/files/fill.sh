# shellcheck shell=sh

# fill FORMAT: print a printf format as shell code in which %s stands for
# $subject, whichever quotes are open around it.
fill() {
	# shellcheck disable=SC2059
	filled=$(printf -- "$1" @subject@)
	before=${filled%%@subject@*} open=
	unread=$before
	while [ -n "$unread" ]; do
		character=${unread%"${unread#?}"}
		unread=${unread#?}
		case $open$character in
		\\ | \"\\) unread=${unread#?} ;;
		\'\' | \"\") open= ;;
		\' | \") open=$character ;;
		esac
	done
	[ "$before" = "$filled" ] || filled=$before$open\"\$subject\"$open${filled#*@subject@}
	printf '%s\n' "$filled"
}
