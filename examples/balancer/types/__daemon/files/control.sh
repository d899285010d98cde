# shellcheck shell=sh
# Code for the target. It reads the object's values there, so none needs quoting.
dir=/run/daemons/${__object_id:?}

start() {
	mkdir -p "$dir"
	cp "${__object:?}/parameter/command" "$dir/command"
	setsid sh -c "exec $(cat "$dir/command")" </dev/null >"$dir/log" 2>&1 &
	echo $! >"$dir/pid"
}

stop() {
	read -r pid <"$dir/pid"
	for signal in TERM TERM KILL; do
		kill -s "$signal" "$pid" 2>/dev/null || break
		sleep 0.2
	done
	rm -r "$dir"
}
