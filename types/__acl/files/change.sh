# shellcheck shell=sh disable=SC2154
cdist_resolve "$path"
cdist_enter "$cdist_real"

on_held() { "$@" "$cdist_held"; }

# on_path COMMAND...: runs it with the path as its last argument.
on_path() {
	if [ -f "$cdist_here" ] || [ -d "$cdist_here" ]; then
		cdist_holding on_held "$@"
	else
		# Opening a pipe would block, and opening a device may have an effect.
		[ ! -h "$cdist_here" ] && "$@" "$cdist_here"
	fi
}

# set_recursively ARGUMENT...: setfacl -R would enter mounts. Files still get the
# option, with which setfacl skips the default entries that they cannot have.
set_recursively() {
	mounts=$(cdist_mounts "$cdist_path") || exit
	if [ "${mounts:-.}" = . ]; then
		(cdist_cd "$cdist_path" && setfacl -R "$@" .)
	else
		cdist_find "$cdist_path" '(' -type d -exec setfacl -P "$@" {} + -o ! -type l -exec setfacl -PR "$@" {} + ')'
	fi
}
