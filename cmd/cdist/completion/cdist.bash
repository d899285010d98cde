# shellcheck shell=bash
# Completion of cdist for bash. The program itself knows the candidates.
_cdist() {
	local line=${COMP_LINE:0:COMP_POINT} words
	# Bash splits COMP_WORDS at the "@", ":" and "=" that hosts and flags hold.
	read -ra words <<<"$line"
	[[ $line != *[[:space:]] ]] || words+=('')
	local word=${words[${#words[@]} - 1]} candidate
	local kept=${word%"$2"}
	COMPREPLY=()
	while IFS= read -r candidate; do
		if [[ $candidate == :files ]]; then
			compopt -o default 2>/dev/null
		else
			COMPREPLY+=("${candidate#"$kept"}")
		fi
	done < <(command cdist candidates -- "${words[@]:1}" 2>/dev/null)
}
complete -F _cdist cdist
