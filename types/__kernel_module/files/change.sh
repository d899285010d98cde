# shellcheck shell=sh disable=SC2154
# Functions for the target, about $module.
refuse() {
	printf '%s\n' "$1" >&2
	exit 1
}

run_modprobe() {
	command -v modprobe >/dev/null || refuse 'the target has no modprobe; install the package kmod'
	modprobe "$@" "$module"
}

load() {
	run_modprobe
	[ -d "/sys/module/$module" ] || refuse "modprobe has not loaded a module $module; if that is an alias, give the module's own name"
}

unload() {
	run_modprobe -r
	[ ! -e "/sys/module/$module/initstate" ] || refuse "$module is still loaded; stop what uses it"
}

# tune NAME VALUE: the module is not loaded anew, since the host may depend on it.
tune() {
	{ printf %s "$2" >"/sys/module/$module/parameters/$1"; } 2>/dev/null ||
		refuse "the kernel does not take $1=$2 while $module is loaded; the option is stored, so unload the module or reboot"
}
