# shellcheck shell=sh disable=SC2034
# Time is counted in pauses, in tenths of a second, since a run may set the clock.
pause() {
	paused=1
	sleep 0.1 2>/dev/null || { sleep 1; paused=10; }
}
