# shellcheck shell=sh disable=SC2154
# Compiles $locale.
[ -d /usr/share/i18n/locales ] || {
	echo "the target lacks the GNU C library's locale sources in /usr/share/i18n; require the package that has them" >&2
	exit 1
}
base=${locale%%@*}
input=${base%%.*}${locale#"$base"}
case $base in
*.*) charmap=$(printf '%s\n' "${base#*.}" | LC_ALL=C tr '[:lower:]' '[:upper:]' | sed 's/^UTF8$/UTF-8/; s/^ISO-*8859-*/ISO-8859-/; s/^EUC-*/EUC-/; s/^KOI8-*/KOI8-/') ;;
*) charmap=$(awk -v locale="$locale" '$1 == locale { print $2; exit }' /usr/share/i18n/SUPPORTED) || : ;;
esac
[ -n "$charmap" ] || {
	echo "the codeset of $locale is not known; put it in the id, as in $base.UTF-8" >&2
	exit 1
}
set --
[ ! -f /usr/share/locale/locale.alias ] || set -- -A /usr/share/locale/locale.alias
umask 022
localedef -i "$input" -f "$charmap" "$@" "$locale"
