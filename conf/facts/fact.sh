# shellcheck shell=sh disable=SC2154
# The `fact` command of custom facts. It follows run.sh and these generated parts:
#   cdist_known NAME      prints a fact that the controller knew before this batch
#   cdist_resolver NAME   tries a custom fact's resolutions; sets $outputs to the
#                         results that make up its value
#   $cdist_custom         the custom facts' names, between spaces
#   $cdist_dig            the text of dig.awk
# Every attempt goes into a journal, from which the controller picks the values.

journal=$cdist_work/conf/facts/journal

# attempt ID SECONDS COMMAND... succeeds if the program gives a value.
attempt() {
	cdist_run "$@"
	echo "$1 $status ${result##*/}" >>"$journal"
	[ "$status" = 0 ] && grep -q '[^[:space:]]' "$result.out" && outputs="$outputs ${result##*/}.out"
}

# admits ID FACT VALUE... checks a confine. The values are in lower case.
admits() {
	actual="
$( (print_fact "$2") 2>/dev/null | tr '[:upper:]' '[:lower:]')
"
	id=$1
	shift 2
	for wanted; do
		case $actual in *"
$wanted
"*) return 0 ;; esac
	done
	echo "$id unsuitable" >>"$journal"
	return 1
}

# aggregate ID SECONDS COMMAND... hands the chunks' output to a program, both
# on its standard input and as files.
aggregate() {
	input=$cdist_work/conf/facts/$1.$$.in
	: >"$input"
	for output in $outputs; do
		set -- "$@" "$cdist_work/conf/facts/$output"
		awk 1 <"$cdist_work/conf/facts/$output" >>"$input"
	done
	outputs=
	attempt "$@"
	input=
	[ -n "$outputs" ]
}

# resolve NAME sets $outputs, running the fact's resolutions unless that is done.
resolve() {
	outputs=
	if [ -s "$cdist_work/conf/facts/$1.value" ]; then
		read -r outputs <"$cdist_work/conf/facts/$1.value"
	else
		export cdist_resolving="$cdist_resolving $1"
		cdist_resolver "$1"
		echo "$outputs" >"$cdist_work/conf/facts/$1.value"
		cdist_resolving=${cdist_resolving% *}
	fi
}

resolve_all() {
	for name in $cdist_custom; do resolve "$name"; done
	cdist_check_room
	[ -f "$journal" ] || return 0
	while read -r id status result; do
		result=$cdist_work/conf/facts/$result
		cdist_report_result "$id"
	done <"$journal"
}

print_fact() {
	name=${1%%.*}
	keys=${1#"$name"}
	case $name in *[[:upper:]]*) name=$(printf '%s\n' "$name" | tr '[:upper:]' '[:lower:]') ;; esac
	# A fact that is being resolved reads as what it would be without its resolutions.
	case "$cdist_resolving " in
	*" $name "*) reason='is needed to resolve itself' ;;
	*)
		reason='has no value on this host'
		case $cdist_custom in *" $name "*) resolve "$name" ;; *) outputs= ;; esac
		if [ -n "$outputs" ]; then
			# shellcheck disable=SC2086 # generated names
			cd "$cdist_work/conf/facts" && wanted=$keys LC_ALL=C awk "$cdist_dig" $outputs && return
			echo "fact: $1 $reason" >&2
			return 1
		fi
		;;
	esac
	cdist_known "$1" || cdist_known "$name$keys" && return
	echo "fact: $1 $reason" >&2
	return 1
}

input='' outputs=''
if [ $# -ne 1 ]; then
	echo 'usage: fact NAME' >&2
	exit 2
elif [ "$1" = --resolve-all ]; then
	resolve_all
else
	print_fact "$1"
fi
