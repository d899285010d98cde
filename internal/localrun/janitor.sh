# shellcheck shell=sh
# Outlives an engine that is killed, to end its manifests and remove its private
# directory, $1. Input: +GROUP and -GROUP as process groups come and go.
groups=' '
while read -r line; do
	group=${line#?}
	case $line in
	+*) groups="$groups$group " ;;
	-*) groups="${groups%% "$group" *} ${groups#* "$group" }" ;;
	*) exit 0 ;;
	esac
done
for group in $groups; do
	kill -s KILL -- "-$group"
done
command -p rm -rf -- "$1"
