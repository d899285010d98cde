# shellcheck shell=sh disable=SC2154
# Removes $project unless one of the $kept packages needs it, maybe through others.
normal() { tr 'A-Z_.' 'a-z--' | tr -s -; }

kept=$(printf '%s\n' "$kept" | normal)
seen=' ' next=$project
while [ -n "$kept" ] && [ -n "$next" ]; do
	# shellcheck disable=SC2086
	users=$(run_pip show -- $next | sed -n 's/^Required-by://p' | tr , ' ' | normal)
	next=
	for name in $users; do
		case $seen in *" $name "*) continue ;; esac
		seen="$seen$name " next="$next $name"
		printf '%s\n' "$kept" | grep -q -x -F -e "$name" || continue
		printf '%s\n' "removing $project would break $name, which is declared; change one of the declarations" >&2
		exit 1
	done
done
run_pip uninstall --quiet --yes -- "$project"
