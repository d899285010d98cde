# shellcheck shell=sh disable=SC2030,SC2031,SC2154
# cdist_make_journal FORMAT TIME OPERATOR INDEBTED PROGRAM: makes the run's directory, which
# counts once it has the file "about". The program is a format for cdist_bytes.
cdist_make_journal() (
	umask 077
	mkdir -p "$__cdist_journal" && cd "$__cdist_journal/.." || exit
	cdist_last=0 cdist_runs='' cdist_old=''
	set +f
	for cdist_run in [0-9]*; do
		if [ "$cdist_run" = "${__cdist_journal##*/}" ]; then continue; fi
		cdist_number=''
		[ ! -s "$cdist_run/about" ] || read -r _ cdist_number _ <"$cdist_run/about" || :
		case $cdist_number in
		'' | *[!0-9]*) cdist_old="$cdist_old $cdist_run" ;;
		*)
			[ "$cdist_number" -le "$cdist_last" ] || cdist_last=$cdist_number
			cdist_runs="$cdist_runs $cdist_run"
			eval "cdist_run_$cdist_number=\$cdist_run"
			;;
		esac
	done
	cdist_prune_journal
	cd "$__cdist_journal" && cdist_bytes "$5" >undo && true >>log || exit
	[ "$4" = false ] || true >indebted || exit
	printf '%s\n' "$1 $((cdist_last + 1)) $2" "$3" >about || { true >about && false; }
)

# cdist_prune_journal: keeps the last run, and up to 18 before it while all of them
# fit into 512 MiB. Without its file "about", a run that is half removed does not count.
cdist_prune_journal() {
	cdist_newest='' cdist_number=$cdist_last
	while [ "$cdist_number" -gt 0 ] && [ "$cdist_number" -gt $((cdist_last - 19)) ]; do
		eval "cdist_newest=\"\$cdist_newest \${cdist_run_$cdist_number-}\""
		cdist_number=$((cdist_number - 1))
	done
	# shellcheck disable=SC2086
	set -- $cdist_newest
	if [ $# -gt 1 ]; then
		cdist_newest=" $1" cdist_total=0
		# shellcheck disable=SC2046
		set -- $(du -sk "$@" 2>/dev/null)
		while [ $# -gt 1 ] && [ $((cdist_total += $1)) -le 524288 ]; do
			cdist_newest="$cdist_newest $2"
			shift 2
		done
	fi
	for cdist_run in $cdist_runs; do
		case "$cdist_newest " in *" $cdist_run "*) ;; *) true >"$cdist_run/about" && cdist_old="$cdist_old $cdist_run" ;; esac
	done
	# A deleted directory may hold some that even their owner cannot write to.
	# shellcheck disable=SC2086
	[ -z "$cdist_old" ] || rm -rf $cdist_old 2>/dev/null ||
		{ find $cdist_old -type d ! -perm -700 -exec chmod u+rwx {} \; || : && rm -rf $cdist_old; } 2>/dev/null || :
}
