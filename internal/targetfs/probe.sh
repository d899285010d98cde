# shellcheck shell=sh disable=SC2154
# Answers are records: $cdist_mark, a tag, a space, and any bytes. "at" names
# the path that the following records are about. All paths are absolute.

cdist_say() { printf '%s%s %s' "$cdist_mark" "$1" "${2-}"; }

cdist_identify() {
	cdist_detect
	cdist_say system "$cdist_flavor $cdist_summer "
	umask
	LC_ALL=C id
	printf %s "$PWD"
}

# cdist_status PATH...: says nothing about a path that does not exist.
cdist_status() {
	case $cdist_flavor in
	gnu | busybox) LC_ALL=C QUOTING_STYLE=literal stat -c "${cdist_mark}at %n${cdist_mark}stat %f %u %g %h %s %d:%i %N" "$@" ;;
	bsd) stat -f "${cdist_mark}at %N${cdist_mark}stat %Xp %u %g %l %z %d:%i %N -> %Y" "$@" ;;
	*) cdist_status_by_ls "$@" ;;
	esac 2>/dev/null
	[ $? -lt 126 ] || exit
}

cdist_status_by_ls() {
	cdist_words='' cdist_index=0
	for cdist_path; do
		cdist_index=$((cdist_index + 1))
		case $cdist_path in
		*[!A-Za-z0-9_./@+,:=-]*)
			cdist_say at "$cdist_path"
			cdist_say ls
			LC_ALL=C ls -dlin "$cdist_path"
			;;
		*) cdist_words="$cdist_words \"\${$cdist_index}\"" ;;
		esac
	done
	cdist_say listing
	[ -z "$cdist_words" ] || eval "LC_ALL=C ls -dlin $cdist_words"
}

cdist_readlinks() {
	for cdist_path; do
		cdist_say at "$cdist_path"
		cdist_say target
		readlink "$cdist_path" || [ ! -h "$cdist_path" ] || exit
	done
}

# cdist_pass PATH...: for what other paths lead through.
cdist_pass() {
	for cdist_passed; do
		if [ -d "$cdist_passed" ] && ! { [ -x "$cdist_passed" ] && [ -w "$cdist_passed" ]; }; then
			cdist_say at "$cdist_passed"
			[ -x "$cdist_passed" ] || cdist_say closed
			[ -w "$cdist_passed" ] || cdist_say sealed
		fi
		[ ! -h "$cdist_passed" ] || (cdist_follow "$cdist_passed") || exit
	done
}

# cdist_follow LINK: reports each step on the way to the link's target. Of a
# chain that leads nowhere, perhaps in circles, it reports one link.
cdist_follow() {
	cdist_rest=$(readlink "$1" && echo .) || { [ ! -h "$1" ]; return; }
	cdist_rest=${cdist_rest%??}
	cdist_say at "$1"
	cdist_say target "$cdist_rest
"
	[ -e "$1" ] || [ -z "${cdist_dangling-}" ] || return 0
	[ -e "$1" ] || cdist_dangling=yes
	case $cdist_rest in
	/*) cdist_path= ;;
	*) cdist_path=${1%/*} ;;
	esac
	set --
	cdist_rest=$cdist_rest/
	while [ -n "$cdist_rest" ]; do
		cdist_name=${cdist_rest%%/*} cdist_rest=${cdist_rest#*/}
		[ -n "$cdist_name" ] || continue
		cdist_path=$cdist_path/$cdist_name
		cdist_say at "$cdist_path"
		cdist_say looked
		set -- "$@" "$cdist_path"
	done
	[ $# -eq 0 ] || cdist_status "$@"
	cdist_pass "$@"
}

cdist_digests() {
	cdist_words='' cdist_index=0
	for cdist_path; do
		cdist_index=$((cdist_index + 1))
		if [ -f "$cdist_path" ] && [ ! -h "$cdist_path" ] && [ -r "$cdist_path" ]; then
			cdist_words="$cdist_words \"\${$cdist_index}\""
		fi
	done
	cdist_say digests
	[ -z "$cdist_words" ] || eval "cdist_sum $cdist_words"
}

# cdist_single_digests PATH...: for names that the programs would escape.
cdist_single_digests() {
	for cdist_path; do
		[ -f "$cdist_path" ] || continue
		cdist_say at "$cdist_path"
		cdist_say digest
		cdist_sum <"$cdist_path"
	done
}

# cdist_read follow|stay PATH...: sends one byte more than the limit of 32 MiB at
# most. One head reads all files whose names no head would quote. They are spelt
# from $cdist_detour, so that no content can pass for one of its headings.
cdist_read() {
	cdist_words='' cdist_name=$1
	shift
	for cdist_path; do
		[ -f "$cdist_path" ] || continue
		[ "$cdist_name" = follow ] || [ ! -h "$cdist_path" ] || continue
		# BSD's head takes a read error for the end of the file.
		case $cdist_flavor:$cdist_path in
		bsd:* | posix:* | *[!A-Za-z0-9_./@+,:=-]*) cdist_read_alone "$cdist_path" ;;
		*) cdist_words="$cdist_words $cdist_detour$cdist_path" ;;
		esac
	done
	[ -n "$cdist_words" ] || return 0
	cdist_say heads
	# shellcheck disable=SC2086 # the names are plain words
	head -c 33554433 /dev/null $cdist_words 2>/dev/null && cdist_say whole && return
	for cdist_path in $cdist_words; do cdist_read_alone "${cdist_path#"$cdist_detour"}"; done
}

cdist_read_alone() {
	cdist_say at "$1"
	cdist_say content
	dd if="$1" bs=65536 count=513 2>/dev/null && return
	cdist_say problem "reading failed: "
	{ dd if="$1" bs=65536 count=513 >/dev/null; } 2>&1
}

cdist_list() {
	for cdist_path; do
		if [ ! -d "$cdist_path" ] || [ ! -r "$cdist_path" ]; then continue; fi
		cdist_say at "$cdist_path"
		cdist_say names
		for cdist_name in "$cdist_path"/* "$cdist_path"/.[!.]* "$cdist_path"/..?*; do
			if [ -e "$cdist_name" ] || [ -h "$cdist_name" ]; then printf '%s/' "${cdist_name##*/}"; fi
		done
	done
}

# cdist_match DIRECTORY PATTERN: reads the files that match.
cdist_match() (
	IFS=
	# shellcheck disable=SC2086
	set -- "$1"/$2
	unset IFS
	[ $# -le 1000 ] || exit 0
	cdist_status "$@"
	cdist_pass "$@"
	cdist_read follow "$@"
)

# cdist_finds DIRECTORY EXPRESSION...: prints a line if anything matches, or the search fails.
cdist_finds() {
	cdist_path=$1
	shift
	[ -d "$cdist_path" ] && [ ! -h "$cdist_path" ] || return 0
	{ (cdist_find "$cdist_path" \( "$@" \) -print) || echo; } | head -n 1
}

cdist_run() { case $1 in cdist_*) eval "$1" ;; *) /bin/sh -c "$1" ;; esac }

# cdist_output NUMBER CODE: the code is a program, or calls one of these functions.
cdist_output() {
	cdist_say output "$1"
	cdist_say content
	{ cdist_complaint=$(cdist_run "$2" 2>&1 >&3 3>&-); } 3>&1 ||
		cdist_say problem "reading failed with status $?: $cdist_complaint"
}

# cdist_accounts passwd|group NAME...
cdist_accounts() {
	cdist_database=$1
	shift
	cdist_say "$cdist_database"
	if command -v getent >/dev/null 2>&1; then
		getent "$cdist_database" "$@"
	elif command -v dscacheutil >/dev/null 2>&1; then
		case $cdist_database in
		passwd) cdist_category=user cdist_field=uid ;;
		*) cdist_category=group cdist_field=gid ;;
		esac
		for cdist_name; do
			printf '%s::%s\n' "$cdist_name" "$(dscacheutil -q "$cdist_category" -a name "$cdist_name" | sed -n "s/^$cdist_field: //p")"
		done
	else
		cut -d: -f1-3 "/etc/$cdist_database"
	fi
}
