# shellcheck shell=dash
# Does what the command $1 does, with builtins alone, or else runs it. The
# caller has turned off the options a, e, u and x until it returns.
#
# No lock is needed because each call has two pipes of its own: here-documents,
# reopened for writing. The engine reaches them, and stdin and stdout (6 and 7),
# through /proc, once the bell has told it the process id.
__cdist_call() {
	local __cdist_pid="$$" __cdist_line __cdist_reply=
	case $PATH in
	@BIN@:*)
		command test -p @BELL@ && command test -d /proc/@ENGINE@ &&
			command test -e /proc/self/fd/0 && command test -e /proc/self/fd/1 &&
			__cdist_exchange "$@" 6<&0 7>&1 8<<-REQUEST 9<<-REPLY 8<>/proc/self/fd/8 9<>/proc/self/fd/9

			REQUEST

			REPLY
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

__cdist_exchange() {
	command test -p /proc/self/fd/9 || return 0
	command test /proc/self -ef "/proc/$$" ||
		IFS=' ' command read -r __cdist_pid __cdist_line </proc/self/stat
	__cdist_line=stream
	! command test -t 0 || __cdist_line=terminal
	# Ring first, for the request may not fit in the pipe. If the bell is still
	# there afterwards, an engine that is shutting down will yet answer.
	# shellcheck disable=SC2154
	command printf '%s\n' "$__cdist_pid $__cdist_line $__cdist_engine" 1<>@BELL@ &&
		command test -p @BELL@ || return 0
	{
		command printf '%s\000' "$#" "$@"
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
		*) __cdist_reply=$__cdist_line ;;
		esac
	done <&9
}
