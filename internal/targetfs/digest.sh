# shellcheck shell=sh disable=SC2154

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
