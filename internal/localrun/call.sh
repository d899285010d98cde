# shellcheck shell=dash
# Does what the command $1 does, with builtins alone, or else runs it. The
# caller has turned off the options a, e, u and x until it returns.
#
# No lock is needed because each caller has two pipes of its own: here-documents,
# reopened for writing. The engine reaches them, and stdin and stdout (6 and 7),
# through /proc, once the bell has told it the process id. It keeps the pipes of
# the script's own shell, whose later calls so need no bell.
__cdist_call() {
	local __cdist_pid="$$" __cdist_line __cdist_reply=
	case $PATH in
	@BIN@:*)
		command test /proc/self -ef "/proc/$$" || __cdist_pid=
		if ! command test -e /proc/self/fd/0 || ! command test -e /proc/self/fd/1; then
			:
		elif command test "$__cdist_pid$__cdist_busy" = "$$" && command test -p "${__cdist_kept% *}"; then
			__cdist_exchange "$@" 6<&0 7>&1 8<>"${__cdist_kept% *}" 9<>"${__cdist_kept#* }"
		elif command test -p @BELL@ && command test -d /proc/@ENGINE@; then
			__cdist_ring "$@" 6<&0 7>&1 8<<-REQUEST 9<<-REPLY 8<>/proc/self/fd/8 9<>/proc/self/fd/9

			REQUEST

			REPLY
		fi
		;;
	esac
	case $__cdist_reply in
	s*) return "${__cdist_reply#s}" ;;
	esac
	case $1 in
	__* | cdist) command "$@" ;;
	*) __cdist_tool_command "$@" ;;
	esac
}

# Rings first, for the request may not fit in the pipe. If the bell is still
# there afterwards, an engine that is shutting down will yet answer.
__cdist_ring() {
	command test -p /proc/self/fd/9 || return 0
	__cdist_line=own
	if command test -z "$__cdist_pid"; then
		IFS=' ' command read -r __cdist_pid __cdist_line </proc/self/stat
		__cdist_line=subshell
	fi
	# shellcheck disable=SC2154
	command printf '%s\n' "$__cdist_pid $__cdist_line $__cdist_engine" 1<>@BELL@ &&
		command test -p @BELL@ && __cdist_exchange "$@"
}

__cdist_exchange() {
	# A call from a trap must not use the same pipes meanwhile.
	local __cdist_busy=yes
	__cdist_line=stream
	! command test -t 0 || __cdist_line=terminal
	{
		command printf '%s\000' "$__cdist_line" "$#" "$@"
		export -p
		command printf '\000'
	} >&8
	while command test -z "$__cdist_reply"; do
		# Only a trapped signal makes this fail, as we hold both ends.
		IFS='' command read -r __cdist_line || command test -d /proc/@ENGINE@ || return 0
		# shellcheck disable=SC2059
		case $__cdist_line in
		1*) command printf "${__cdist_line#1}" ;;
		2*) command printf "${__cdist_line#2}" >&2 ;;
		k*)
			__cdist_line=${__cdist_line#k}
			__cdist_kept="/proc/@ENGINE@/fd/${__cdist_line% *} /proc/@ENGINE@/fd/${__cdist_line#* }"
			;;
		*) __cdist_reply=$__cdist_line ;;
		esac
	done <&9
}
