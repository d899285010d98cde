# shellcheck shell=sh disable=SC2154
export GIT_TERMINAL_PROMPT=0

# clone_aside DIRECTORY OPTION...: makes $new, so that half a clone is never taken for a whole.
clone_aside() {
	cdist_work_aside "$1/.cdist-clone"
	new=$cdist_aside/new
	shift
	if [ -n "$prefer_master" ]; then
		heads=$(git ls-remote -- "$source" refs/heads/master)
		[ -z "$heads" ] || branch=master
	fi
	if [ "${ref:-HEAD}" != HEAD ]; then
		names=$(git ls-remote -- "$source" "refs/heads/$ref" "refs/tags/$ref")
		if [ -n "$names" ]; then branch=$ref; else
			clone_commit "$@"
			return
		fi
	fi
	clone ${branch:+"--branch=$branch"} "$@"
}

# With hard links, a change of owner or mode would reach the source's files.
clone() { git -c advice.detachedHead=false clone --quiet --origin=origin --no-hardlinks "$@" -- "$source" "$cdist_aside_path/new"; }

# clone_commit OPTION...: git clone takes only names, and few servers hand out a single commit.
clone_commit() {
	unknown="the source has no branch, tag or commit $ref; check the spelling, and that it is pushed"
	case $ref in *[!0-9A-Fa-f]*) cdist_fail "$unknown" ;; esac
	clone --no-checkout
	commit=$(git -C "$new" rev-parse -q --verify "$ref^{commit}") || cdist_fail "$unknown"
	git -C "$new" update-ref --no-deref HEAD "$commit"
	[ "${1-}" != --no-checkout ] || return 0
	git -C "$new" reset --quiet --hard
	[ -z "$recursive" ] || git -C "$new" submodule --quiet update --init --recursive
}

is_vacant() {
	if [ -d "$destination" ]; then
		[ -z "$(cdist_find "$destination" ! -name . -prune ! -name .cdist-clone -print)" ]
	else
		[ ! -e "$destination" ] && [ ! -h "$destination" ]
	fi
}

# create OPTION...
create() {
	is_vacant || cdist_fail "$destination is neither a clone nor an empty directory; move it away, or choose another path"
	if [ ! -d "$destination" ]; then
		clone_aside "${destination%/*}" "$@"
		cdist_enter "$destination"
		mv "$new" "$cdist_here"
		return
	fi
	clone_aside "$destination" "$@"
	cdist_enter "$destination/.git"
	for entry in "$new"/* "$new"/.[!.]* "$new"/..?*; do
		if [ "$entry" != "$new/.git" ] && { [ -e "$entry" ] || [ -h "$entry" ]; }; then mv "$entry" .; fi
	done
	mv "$new/.git" .
}

# update OPTION...: the login fetches, since it has the credentials. The rest is
# left to the clone's owner, whose hooks and settings git would run.
update() {
	cdist_resolve "$destination/.git"
	cdist_owner_of "$cdist_real"
	uid=$cdist_uid
	clone_aside "$destination" --no-checkout "$@"
	url=$(git -C "$new" config remote.origin.url)
	if [ "$uid" = "$(id -u)" ]; then
		set -- /bin/sh -e
	else
		user=$(id -un "$uid" 2>/dev/null) ||
			cdist_fail "$destination has another source, branch or ref, but its owner $uid has no account to run git; create one, or remove the clone"
		chown -hR "$uid" "$new"
		chmod 711 "$cdist_aside"
		if [ "$(uname -s)" = Linux ]; then set -- su -s /bin/sh -c '/bin/sh -e' "$user"; else set -- su -m "$user" -c '/bin/sh -e'; fi
	fi
	cdist_enter "$destination/.git"
	export url branch recursive
	printf '%s\n' "$checkout" | "$@"
}
