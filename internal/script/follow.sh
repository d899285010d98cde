# shellcheck shell=sh disable=SC2154
# A part between part_follow and part_unfollow has its files passed on as they grow,
# unless it ends at once. A daemon still holds only the files.

part_follow() {
	part_follower=
	{ true >"$part_out" && true >"$part_err"; } 2>/dev/null || return 0
	part_relay </dev/null 2>/dev/null 3<"$part_out" 4<"$part_err" &
	part_follower=$!
}

# The signal only cuts a pause short. The file ends the loop, after one more pass.
part_relay() {
	trap : TERM
	part_pause
	[ ! -e "$part_out.done" ] || return 0
	part_last=
	while kill -0 $$; do
		[ ! -e "$part_out.done" ] || part_last=yes
		printf '\n%s live-stdout %s\n' "$script_tag" "$part_number" && cat <&3 &&
			printf '\n%s live-stderr %s\n' "$script_tag" "$part_number" && cat <&4 &&
			printf '\n%s live-pause %s %s\n' "$script_tag" "$part_number" "$part_last" || return
		[ -z "$part_last" ] || return 0
		part_pause
	done
}

part_pause() {
	[ ! -e "$part_out.done" ] || return 0
	{ sleep 0.3 || sleep 1; } >/dev/null &
	wait $!
}

part_unfollow() {
	[ "$part_follower" ] || return 0
	if true >"$part_out.done"; then kill "$part_follower"; else kill -s KILL "$part_follower"; fi
	wait "$part_follower"
} 2>/dev/null
