# shellcheck shell=sh disable=SC2034,SC2154
# What the batch scripts of all package providers share.

# shellcheck source=conf/builtin/library.sh
. "$__cdist_library"

# each_change OBJECT...: call the provider's function "add" or "remove" for each
# object, with $name, $version and $action set.
each_change() {
	installs='' removals=''
	for __object; do
		IFS= read -r name <"$__object/change/identity"
		read -r action <"$__object/change/action"
		given version || :
		version=$value
		if [ "$action" = destroy ]; then
			# The name may be one that other packages provide.
			while IFS= read -r name; do
				remove
			done <"$__object/change/found"
			echo removed >>"$__object/change/messages"
		else
			add
			echo installed >>"$__object/change/messages"
		fi
	done
}

# enqueue COMMAND PACKAGE: note the package for a command, which is shell code.
enqueue() {
	case $2 in
	-*)
		printf '%s\n' "$2 is no package name: it would be taken for an option" >&2
		exit 1
		;;
	esac
	quote "$2"
	entry=$1$newline$quoted$newline
	if [ "$action" = destroy ]; then removals=$removals$entry; else installs=$installs$entry; fi
}
# print_commands: print each distinct command once, with all of its packages.
# Installs come first, so that a replacement is there before the old one goes.
print_commands() {
	awk '
		NR % 2 { command = $0; next }
		!(command in packages) { order[++count] = command }
		{ packages[command] = packages[command] " " $0 }
		END { for (i = 1; i <= count; i++) print order[i] packages[order[i]] }
	' <<-END
		$installs$removals
	END
}
