# shellcheck shell=sh disable=SC2030,SC2154
# For types without a provider that must respect other objects. It needs the library.

# each_declared FUNCTION TYPE...: call it for each object of these types that is
# declared so far, with $__object and $__object_id set to that one.
each_declared() (
	visit=$1
	shift
	cd "$__global/object" || exit
	for kind; do
		[ -d "$kind" ] || continue
		find "$kind" -name "$__cdist_object_marker" -prune | sort | while IFS= read -r place; do
			__object=$__global/object/$place
			place=${place%/*}
			__object_id=${place#*/}
			"$visit"
		done
	done
)
