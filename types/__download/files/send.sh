# shellcheck shell=sh disable=SC2086,SC2154
case $__target_host in *:*) address="[$__target_host]" ;; *) address=$__target_host ;; esac
printf '%s\n' "$prepare" | $__remote_exec "$__target_host" /bin/sh -e
if ! $__remote_copy "$file" "$address:$stage/new"; then
	printf '%s\n' "$discard" | $__remote_exec "$__target_host" /bin/sh -e
	exit 1
fi
