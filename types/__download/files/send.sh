# shellcheck shell=sh disable=SC2086,SC2154
case $__target_host in *:*) address="[$__target_host]" ;; *) address=$__target_host ;; esac
$__remote_copy "$file" "$address:$__cdist_work/$upload"
