# shellcheck shell=sh disable=SC2154

# cdist_detect: sets $cdist_flavor and $cdist_summer.
cdist_detect() {
	if stat --printf '' /; then
		cdist_flavor=gnu
	elif stat -c %f /; then
		cdist_flavor=busybox
	elif stat -f %Xp /; then
		cdist_flavor=bsd
	else
		cdist_flavor=posix
	fi >/dev/null 2>&1
	for cdist_name in sha256sum sha256 shasum sha1sum md5sum cksum awk; do
		cdist_summer=$cdist_name # in yash, the loop's own variable ends with it
		# Being on the path is not enough: it may be a link to a missing applet.
		command -v "$cdist_summer" >/dev/null 2>&1 || continue
		[ "$cdist_flavor" = gnu ] || cdist_sum </dev/null >/dev/null 2>&1 && break
	done
}

# cdist_sum [FILE...]: prints a digest and a name for each file, or for stdin.
cdist_sum() {
	case $cdist_summer in
	sha256) sha256 -r "$@" ;;
	shasum) shasum -a 256 "$@" ;;
	awk)
		[ $# -gt 0 ] || set -- -
		for cdist_summed; do
			od -An -v -tu1 "$cdist_summed" | awk '{
				for (i = 1; i <= NF; i++) {
					a = (a * 65599 + $i + 1) % 2147483647
					b = (b * 92821 + $i + 1) % 2147483629
				}
			} END { printf "%d-%d ", a, b }'
			printf '%s\n' "$cdist_summed"
		done
		;;
	*) "$cdist_summer" "$@" ;;
	esac
}
