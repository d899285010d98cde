# shellcheck shell=sh disable=SC2154
# For the providers that keep expiry and lock in /etc/shadow. It needs lib.sh.

# expiry TEST: if --expires passes the test "given" or "changed", set $value to its
# days since 1970, or to nothing for never. usermod would read a date in the target's time zone.
expiry() {
	"$1" expires || return
	date=$value value=
	[ "$date" != never ] || return 0
	year=${date%%-*} month=${date#*-} day=$((1${date##*-} - 100))
	month=$((1${month%-*} - 100))
	case $month in
	2) last=$((28 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)))) ;;
	4 | 6 | 9 | 11) last=30 ;;
	*) last=31 ;;
	esac
	[ "$day" -le "$last" ] || fail "--expires $date is no date: that month has $last days"
	# These years start in March, so that the leap day is their last.
	year=$((year - (month < 3))) month=$(((month + 9) % 12))
	value=$((year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719469))
	[ "$value" != 0 ] || fail 'some programs take --expires 1970-01-01 for never; give 1970-01-02'
}

# new_hash: if --password is to be set, put it in $value, with the lock that --locked asks for.
new_hash() {
	given locked || :
	lock=$value
	given password || return
	case $lock:$value in
	false:!*) fail '--password starts with "!", which is a lock, but --locked is false; change one of them' ;;
	true:!*) ;;
	true:*) value=!$value ;;
	esac
	[ -n "$__changed" ] && [ -f "$__object/explorer/password" ] || return 0
	IFS= read -r hash <"$__object/explorer/password" || :
	[ "$hash" != "$value" ]
}

# new_lock TEST: like the test for --locked, unless the lock comes with --password.
new_lock() { ! given password && "$1" locked; }

# need_shadow TEST: print the code that ends where expiry or lock would be kept elsewhere.
need_shadow() {
	"$1" expires || "$1" locked || return 0
	echo "[ -f /etc/shadow ] || { echo '--expires and --locked need /etc/shadow, which the target lacks' >&2; exit 1; }"
}

# is_only_locked: succeed if nothing differs but for the "!" that --locked has put before --password.
is_only_locked() { [ "${__changed%"$newline"}" = password ] && ! new_hash; }
