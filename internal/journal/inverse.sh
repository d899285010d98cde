# shellcheck shell=sh disable=SC2015,SC2154,SC2034,SC2317,SC2329
# The inverse of each kind of entry; package journal describes their arguments.
# Each runs in a subshell, and first looks whether its change is there: an entry
# precedes its change, and the run or an earlier undo may have been cut off.

already=3

# The bucket is pruned by runs.
cdist_expire() { :; }

leave() {
	printf '%s %s\n' "$shown" "${1:-has changed since}"
	exit 75
}

cdist_stale() { leave; }

# announce TEXT: comes before the change, which a dry run leaves out.
announce() {
	[ -n "$dry" ] || return 0
	printf '%s\n' "$1"
	exit 0
}

exists() { [ -e "$1" ] || [ -h "$1" ]; }
is_file() { [ -f "$1" ] && [ ! -h "$1" ]; }
is_directory() { [ -d "$1" ] && [ ! -h "$1" ]; }

approach() { cdist_approach "$path" || leave 'is behind a symbolic link now'; }

needs_directory() { [ "${cdist_here%/*}" = . ] || leave 'has lost its directory'; }

stage() { cdist_stage_privately "${cdist_path%/*}/.cdist-staged-undo0000"; }

has_digest() {
	cdist_text=$(cdist_summer=${1%%:*} && cdist_sum) || exit
	[ "${cdist_text%% *}" = "${1#*:}" ]
}

# holds KIND DATA
holds() {
	case $1 in
	none) ! exists "$cdist_here" ;;
	directory) is_directory "$cdist_here" ;;
	symlink) [ -h "$cdist_here" ] && [ "$(readlink "$cdist_here" && echo .)" = "$2$newline." ] ;;
	file) is_file "$cdist_here" && has_digest "$2" <"$cdist_here" ;;
	kept | link) is_like "$2" ;;
	esac
}

# is_like PATH: the same content, link text or kind of special file.
is_like() {
	if [ -h "$1" ]; then
		cdist_text=$(readlink "$1" && echo .) && holds symlink "${cdist_text%??}"
	elif [ -f "$1" ]; then
		is_file "$cdist_here" && cmp -s "$1" "$cdist_here"
	else
		exists "$1" && exists "$cdist_here" && cdist_inspect "$1" && cdist_kind=${cdist_letters%"${cdist_letters#?}"} &&
			cdist_inspect "$cdist_here" && case $cdist_letters in "$cdist_kind"*) ;; *) false ;; esac
	fi
}

# check_attributes OLD-OWNER OLD-MODE NEW-OWNER NEW-MODE: each must be the old or the
# new one, where that is known. A change of owner clears the set-id bits.
check_attributes() {
	cdist_inspect "$cdist_here"
	is_among "${cdist_owner%:*}" "${1%:*}" "${3%:*}" && is_among "${cdist_owner#*:}" "${1#*:}" "${3#*:}" &&
		{ [ -h "$cdist_here" ] || is_among "${cdist_mode#?}" "${2#?}" "${4#?}"; } || leave 'has had its owner or mode changed since'
}

is_among() { [ -z "$3" ] || [ "$1" = "$2" ] || [ "$1" = "$3" ]; }

# undo_attributes OLD-OWNER OLD-MODE NEW-OWNER NEW-MODE
undo_attributes() {
	approach
	exists "$cdist_here" || leave 'is gone'
	check_attributes "$@"
	owner=$1 mode=$2
	[ "$cdist_owner" != "$1" ] || owner=''
	[ ! -h "$cdist_here" ] || mode='' cdist_mode=''
	[ -n "$owner" ] || [ "$cdist_mode" != "$mode" ] || exit "$already"
	announce "restore owner and mode of $shown"
	# GNU chmod keeps the set-id bits of a directory unless the mode has five digits.
	if is_file "$cdist_here" || is_directory "$cdist_here"; then
		cdist_adjust "$owner" "0$mode"
	else
		cdist_set "$cdist_here" "$owner" "$mode"
	fi
	printf 'restore owner and mode of %s\n' "$shown"
}

# find_kept NAME: sets $kept. What a shortcut has kept is alone in a directory.
find_kept() {
	kept=$journal/$1
	! is_directory "$kept" || for cdist_name in "$kept"/*; do kept=$cdist_name; done
	exists "$kept" || cdist_fail "its old content is missing from the journal"
}

# undo_path OLD-KIND DATA OWNER MODE NEW-KIND DATA OWNER MODE SECRET [INODE]
undo_path() {
	kept=$2
	[ "$1" != kept ] || find_kept "$2"
	approach
	# shellcheck disable=SC3013
	if holds "$1" "$kept" && ! { [ "$1:$5" = kept:link ] && [ "$cdist_here" -ef "$6" ]; }; then
		[ "$1:$5" = kept:file ] && [ -f "$kept" ] || exit "$already"
		undo_attributes "$3" "$4" "${7:-:}" "$8"
		exit
	fi
	holds "$5" "$6" || leave
	[ "$5" != file ] || check_attributes "$3" "$4" "$7" "$8"
	if [ "$1" = none ]; then
		remove "$5"
		exit
	fi
	needs_directory
	announce "restore $shown"
	if [ "$1" = symlink ]; then
		stage
		ln -s -- "$2" "$cdist_new" || exit
		cdist_inspect "$cdist_new"
		[ "$cdist_owner" = "$3" ] || cdist_set "$cdist_new" "$3" ''
		cdist_rename || exit
	elif [ ! -f "$kept" ]; then
		put_back "$kept"
	elif [ "$5" = file ]; then
		rewrite "$3" "$4"
	else
		stage
		cat "$kept" >"$cdist_new" || exit
		relink "${10-}" "$3" "$4" || create "$3" "$4"
	fi
	printf 'restore %s\n' "$shown"
}

# remove KIND: a dry run tells how many entries a directory has.
remove() {
	if [ "$1" = directory ]; then
		set -- 0
		for cdist_name in "$cdist_here"/* "$cdist_here"/.[!.]* "$cdist_here"/..?*; do
			! exists "$cdist_name" || set -- $(($1 + 1))
		done
		announce "$1"
		[ "$1" -eq 0 ] || leave 'is not empty'
		rmdir "$cdist_here" || exit
	else
		announce "remove $shown"
		rm -f "$cdist_here" || exit
	fi
	printf 'remove %s\n' "$shown"
}

# rewrite OWNER MODE: as a run does it, so that links, ACLs and labels stay.
rewrite() {
	if [ -w . ]; then stage; else cdist_stage_elsewhere "$journal/.cdist-staged-undo0000"; fi
	cat "$kept" >"$cdist_new" || exit
	cdist_inspect "$cdist_here"
	[ "$cdist_owner" != "$1" ] || set -- '' "$2"
	[ "$cdist_new" = ./new ] && cdist_swap "$1" "$2" && return
	cdist_text=$(printf %s "$cdist_path" | cdist_sum) || exit
	cdist_backup "$cdist_here" file "$(printf %.32s "${cdist_text%% *}")" "$(date +%s)"
	cdist_overwrite "$1" "$2"
}

# create OWNER MODE: an ordinary user can delete a file that only root could give back its owner.
create() {
	# shellcheck disable=SC3067
	if [ -O / ] || chown "$1" "$cdist_new" 2>/dev/null; then
		cdist_create "$1" "$2"
	else
		cdist_create '' "0${2#?}"
		leave "is back, but this user cannot give it the owner $1"
	fi
}

# relink INODE OWNER MODE: makes the path a further name of that file again, if it is
# near and still has what is staged. A search of the whole disk could take an hour.
relink() {
	[ -n "$1" ] || return
	top=${cdist_path%/*}
	case $top in /*/*) top=${top%/*} ;; esac
	find "${top:-/}" -xdev -inum "$1" -type f -exec ln {} link \; 2>/dev/null
	is_file link && cmp -s link "$cdist_new" && cdist_inspect link && [ "$cdist_owner $cdist_mode" = "$2 $3" ] || return
	cdist_new=./link
	cdist_rename || exit
}

# put_back COPY
put_back() {
	stage
	cp -a "$1" "$cdist_new" && cdist_rename || exit
}

# undo_directory: ID.gone says that it was removed whole, and ID.back that what is
# there now is our own doing.
undo_directory() {
	approach
	if exists "$cdist_here"; then
		is_directory "$cdist_here" && { [ ! -e "$journal/$id.gone" ] || [ -e "$journal/$id.back" ]; } || leave 'has been made again since'
	fi
	needs_directory
	announce "restore $shown"
	true >"$journal/$id.back" || exit
	refill "$journal/$id" "$path"
	printf 'restore %s\n' "$shown"
}

# refill COPY PATH: puts back what is missing.
refill() {
	if ! exists "$2"; then
		(cdist_approach "$2" || leave && put_back "$1") || exit
	elif is_directory "$1" && is_directory "$2"; then
		for name in "$1"/* "$1"/.[!.]* "$1"/..?*; do
			! exists "$name" || refill "$name" "$2/${name##*/}"
		done
	fi
}

# undo_inside: makes an entry of each path whose owner or mode the run has changed.
# If the run was cut off before its second listing, all that differs now counts.
undo_inside() {
	[ ! -e "$journal/$id.done" ] && once || return 0
	inside=$journal/$id.after top=$path
	[ -e "$inside" ] || inside=-
	changes=$({ [ "$inside" != - ] || cdist_list_attributes "$top"; } | LC_ALL=C awk -v q="'" '
		{ record = record $0 }
		!sub(/\/\/$/, "", record) { record = record "\n"; next }
		{ split(record, field, " "); name = substr(record, index(record, "/")); record = ""; has = field[1] " " field[2] }
		FILENAME == ARGV[1] { had[name] = has; next }
		name in had && had[name] != has { gsub(q, q "\"$quote\"" q, name); print "inner " q name q " " had[name] " " has }
	' "$journal/$id" "$inside") || failed=yes
	set -- "$left" "$failed"
	left='' failed='' changed=''
	eval "$changes"
	aim "$top"
	[ -z "$changed" ] || say 'done' "restore owners and modes in $shown"
	[ -n "$dry$left$failed" ] || true 2>/dev/null >"$journal/$id.done"
	left=$1$left failed=$2$failed
}

# inner NAME OLD-OWNER OLD-MODE NEW-OWNER NEW-MODE: only what goes wrong is reported.
inner() {
	exists "$top$1" || return 0
	aim "$top$1"
	shift
	(undo_attributes "$@") >/dev/null 2>&1 </dev/null
	case $? in
	0) changed=yes ;;
	"$already") ;;
	*) attempt undo_attributes "$@" ;;
	esac
}

# undo_output KEPT DIGEST READ WRITE: content that a program keeps.
undo_output() {
	find_kept "$1"
	cd "$cdist_home" || cd / || exit
	now=$(/bin/sh -c "$3" && echo .) || exit
	! cdist_literal "${now%.}" | cmp -s - "$kept" || exit "$already"
	cdist_literal "${now%.}" | has_digest "$2" || leave
	announce "restore $shown"
	/bin/sh -c "$4" <"$kept" >/dev/null || exit
	printf 'restore %s\n' "$shown"
}

# undo_hook NAME CODE
undo_hook() {
	announce "run the $1 hook"
	cd "$cdist_home" || cd / || exit
	umask 022
	run_quietly "the $1 hook" /bin/sh -e -c "$2" "$1" "$path"
}

undo_code() { run_code undo "$@"; }

# run_code undo|later|refresh SHELL TYPE OBJECT-ID: as the run would have.
run_code() {
	case $1 in undo) what='the undo code' ;; later) what='the rest of the undo code' ;; refresh) what='the refresh' ;; esac
	announce "run $what"
	[ "$1" != undo ] || true >"$journal/$id/later" || exit
	{ read -r mask && IFS= read -r PATH && IFS= read -r home; } <"$journal/$id/login" || exit
	cd "$home" 2>/dev/null || cd / || exit
	umask "$mask"
	export PATH __object="$journal/$id" __object_id="$4" __type="$journal/conf/type/$3" __cdist_state="$cdist_state" __undo_later="$journal/$id/later"
	eval "run_quietly \"\$what\" $2 -e \"\$__object/\$1\""
}

# run_quietly WHAT COMMAND...: a daemon that it starts must not hold our output open.
run_quietly() {
	what=$1
	shift
	rm -f "$journal/output"
	"$@" >"$journal/output" 2>&1
	set -- $?
	case $1:$verb in
	0:*) printf 'run %s\n' "$what" ;;
	75:code) shown='what it has set' && leave ;;
	*)
		printf '%s exited with status %s\n' "$what" "$1"
		tail -n 30 "$journal/output"
		exit 1
		;;
	esac
}
