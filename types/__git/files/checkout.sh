# shellcheck shell=sh disable=SC2154
# Runs in the clone, and gives it the source and the checkout of the one aside.
new=$PWD/.cdist-clone/new
refuse() {
	printf '%s\n' "$PWD has another source, branch or ref than declared, but $1" >&2
	exit 1
}

# --mode changes the modes of files.
changes=$(git -c core.fileMode=false status --porcelain --untracked-files=no --ignore-submodules)
[ -z "$changes" ] || refuse 'it has local changes; commit or discard them'

commit=$(git -C "$new" rev-parse --verify HEAD)
head=$(git -C "$new" symbolic-ref -q HEAD) || head=
name=${head#refs/heads/}
git fetch --quiet --no-tags --no-recurse-submodules --update-shallow "$new" HEAD
if [ -n "$head" ] && git show-ref -q --verify "$head"; then at_risk=$head; else at_risk=; fi
if git rev-parse -q --verify HEAD >/dev/null && ! git symbolic-ref -q HEAD >/dev/null; then at_risk="$at_risk HEAD"; fi
# shellcheck disable=SC2086 # the name of a ref holds neither blanks nor patterns
lost=$(git rev-list -n 1 $at_risk --not "$commit" ${head:+"--exclude=$name"} --branches --remotes --tags '--glob=refs/cdist/*' --)
[ -z "$lost" ] || refuse "the local commit $lost would be lost; push it, or give it a branch of its own"

git config cdist.unfinished true
if [ -n "$head" ]; then
	git -c core.fileMode=false checkout --quiet --no-overwrite-ignore -B "$name" "$commit" --
	git update-ref "refs/remotes/origin/$name" "$commit"
	git config "branch.$name.remote" origin
	git config "branch.$name.merge" "$head"
	git config --get-all remote.origin.fetch | grep -qF -e 'refs/heads/*:' -e "$head:" ||
		git config --add remote.origin.fetch "+$head:refs/remotes/origin/$name"
else
	git -c core.fileMode=false checkout --quiet --no-overwrite-ignore --detach "$commit" --
	# This tells the next change that the commit is the source's, not a local one.
	git update-ref refs/cdist/checkout "$commit"
	[ -z "$branch" ] || git fetch --quiet --no-tags --no-recurse-submodules --update-shallow "$new" "+refs/tags/$branch:refs/tags/$branch"
fi
git config remote.origin.url "$url"
if [ -n "$recursive" ]; then
	git submodule --quiet sync --recursive
	git submodule --quiet update --init --recursive
fi
git config --unset cdist.unfinished
