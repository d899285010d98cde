# shellcheck shell=sh disable=SC2034,SC2154
# What the batch scripts of all package providers share.

# shellcheck source=conf/builtin/library.sh
. "$__cdist_library"

# each_change OBJECT...: call the provider's function "add", "mark" or "remove" for
# each object, with $name, $version, $action and $flaw set. If the provider has set
# $knows_latest, $upgrade says that the package is to get the newest version.
each_change() {
	installs='' removals=''
	for __object; do
		IFS= read -r identity <"$__object/change/identity"
		read -r action <"$__object/change/action"
		read -r flaw <"$__object/change/flaw" || :
		read -r differs <"$__object/change/properties" || :
		given version || :
		version=$value name=$identity
		if [ "$action" = destroy ]; then
			# The name may be one that other packages provide. If it has a record of
			# its own, that comes first and says exactly what is meant, unless the
			# provider has set $remove_all.
			while IFS= read -r name; do
				remove
				[ "$name" != "$identity" ] || [ -n "${remove_all-}" ] || break
			done <"$__object/change/found"
			echo removed >>"$__object/change/messages"
			continue
		fi
		upgrade=
		if given state && [ "$value" = latest ]; then
			[ -n "${knows_latest-}" ] || fail "$identity: only the providers apt and yum have --state latest; use present, or __package_upgrade_all"
			[ -z "$version" ] || fail "$identity: --state latest and --version both say which version to have; keep one"
			[ "$action" = flush ] && [ -f "$__object/explorer/state" ] || upgrade=yes
		fi
		if [ -n "$upgrade" ] || [ "$flaw" != automatic ] || [ "$differs" != state ]; then
			add
			echo installed >>"$__object/change/messages"
		fi
		if [ "$flaw" = automatic ]; then
			while IFS= read -r found; do name=$found; done <"$__object/change/found"
			mark
		fi
	done
}

# enqueue COMMAND PACKAGE: note the package for a command, which is shell code.
enqueue() {
	case $2 in
	[-+!]*) fail "$2 is no package name: it would be taken for an option" ;;
	esac
	# What is in parentheses belongs to a provided name, as in python3dist(a[b]).
	case ${identity%%[=(]*} in
	*[*?[]*) fail "$identity is a pattern; declare each package by its name" ;;
	esac
	quote "$1"
	entry=$quoted$newline
	quote "$2"
	entry=$entry$quoted$newline
	if [ "$action" = destroy ]; then removals=$removals$entry; else installs=$installs$entry; fi
}

# print_guard: print guard.sh with all that it needs. The provider's file target.sh
# comes last, and so replaces the functions that it defines again.
print_guard() {
	listing=$__provider/instances
	read -r first <"$listing"
	case $first in ../*) listing=$__provider/$first ;; esac
	echo 'instances() ('
	cat "$listing"
	echo ')'
	assign __provider_name "${__provider##*/}"
	echo "declared() { cat <<'END'"
	cat "$__declared"
	printf '%s\n' END '}' "judge_program() { cat <<'END'"
	cat "$__provider/../../files/judge.awk"
	printf '%s\n' END '}'
	cat "$__provider/../../files/guard.sh"
	[ ! -f "$__provider/target.sh" ] || cat "$__provider/target.sh"
}

# print_commands: print each distinct command once, with all of its packages.
print_commands() {
	echo begin
	awk '
		NR % 2 { command = $0; next }
		!(command in packages) { order[++count] = command }
		{ packages[command] = packages[command] " " $0 }
		END { for (i = 1; i <= count; i++) print "guarded " order[i] packages[order[i]] }
	' <<-END
		$installs$removals
	END
	echo finish
}
