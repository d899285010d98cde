# shellcheck shell=sh disable=SC2154
# Keeps the records that explorer/state describes.
record=$(/bin/sh -e "$__type/explorer/state" record)
names=$__object/names

# begin: withdraw what is about to become untrue, for this archive and for those
# whose files are among $names. A repair replaces nothing.
begin() {
	[ -z "$repair" ] || return 0
	remove "$sum_file"
	for other in "${record%/*}"/*.names; do
		if [ ! -f "$other" ] || [ "$other" = "$record.names" ]; then continue; fi
		replaced=$(below=${backup:+$destination/} awk '
			FILENAME == ARGV[1] { names[$0]; next }
			$0 in names || ENVIRON["below"] != "" && index($0, ENVIRON["below"]) == 1 { print "yes"; exit }
		' "$names" "$other")
		[ -n "$replaced" ] || continue
		other=${other%.names}
		grep -qsxF -e "$archive" "$other.replaced" || printf '%s\n' "$archive" >>"$other.replaced"
		: >"$__type/replaced.${other##*/}"
	done
}

finish() {
	if [ -z "$repair" ]; then
		mkdir -p "${record%/*}"
		cat "$names" >"$record.names"
		/bin/sh -e "$__type/explorer/state" call >"$record.call"
		rm -f "$record.replaced"
		echo "$sum" >"$__object/sum"
		cdist_install "$__object/sum" "$sum_file" '' 0644
	fi
	[ -n "$preserve" ] || remove "$archive"
}
