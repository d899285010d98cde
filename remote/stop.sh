# shellcheck shell=sh disable=SC2086,SC2154
# Ends what the process $shell is running and, without $spare, that process. Daemons
# that earlier commands left behind are no longer its descendants, so they stay.

# Prints "pid parent" for every live process.
processes() {
	if [ -r /proc/self/stat ]; then
		for file in /proc/[0-9]*/stat; do
			read -r line <"$file" || continue
			set -- ${line##*) }
			[ "$1" = Z ] || echo "${line%% *} $2"
		done
	else
		ps -A -o pid= -o ppid=
	fi 2>/dev/null
}

# Sets $victims to those of them that still live, and all their descendants.
survey() {
	table=$(processes)
	known=" $shell $victims " victims=' ' grown=yes
	while [ "$grown" ]; do
		grown=
		set -- $table
		while [ $# -ge 2 ]; do
			case " $shell $victims" in
			*" $1 "*) ;;
			*) case $known$victims in *" $1 "* | *" $2 "*) victims="$victims$1 " grown=yes ;; esac ;;
			esac
			shift 2
		done
	done
	[ "$victims" != ' ' ]
}

victims=
survey
if [ "$spare" ]; then shell=; else kill -s USR1 "$shell"; fi
survey || exit 0
kill -s TERM $victims
for _ in 1 2 3 4 5; do
	survey || exit 0
	sleep 0.2 || { sleep 1; break; }
done
! survey || kill -s KILL $victims
