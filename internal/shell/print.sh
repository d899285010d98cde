# shellcheck shell=sh disable=SC2059
# cdist_literal TEXT prints ASCII text, and cdist_bytes FORMAT what PrintFormat has
# encoded. Neither shows its argument in the list of processes, unless it has a NUL.
case ${KSH_VERSION-}${SH_VERSION-} in
*KSH*) cdist_literal() { print -rn -- "$1"; } ;;
*) cdist_literal() { printf %s "$1"; } ;;
esac
case ${KSH_VERSION-}${SH_VERSION-}${YASH_VERSION+ YASH} in
*KSH* | *YASH)
	# Here printf is a program, or takes an octal escape for a character.
	cdist_bytes() {
		case $1 in
		*\\000*) env printf "$1" ;; # not every awk prints a NUL
		*\\*)
			cdist_format=$1 env LC_ALL=C awk 'BEGIN {
				count = split(ENVIRON["cdist_format"], piece, /\\/)
				printf "%s", piece[1]
				for (i = 2; i <= count; i++) {
					p = piece[i]
					printf "%c%s", substr(p, 1, 1) * 64 + substr(p, 2, 1) * 8 + substr(p, 3, 1), substr(p, 4)
				}
			}'
			;;
		*) cdist_literal "$1" ;;
		esac
	}
	;;
*) cdist_bytes() { printf "$1"; } ;;
esac

# cdist_copy_lines is cat for a few lines of ASCII text, without a process.
cdist_copy_lines() {
	while IFS= read -r cdist_copied; do
		cdist_literal "$cdist_copied" && echo || return
	done
}
