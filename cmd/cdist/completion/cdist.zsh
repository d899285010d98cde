#compdef cdist
# Completion of cdist for zsh. The program itself knows the candidates.
_cdist() {
	local -a candidates
	candidates=(${(f)"$(command cdist candidates -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
	if [[ $candidates[1] == :files ]]; then
		compset -P '--*='
		_files
	else
		compadd -a candidates
	fi
}
# Loaded from $fpath, this file is the body of _cdist; sourced, it registers it.
if [[ $funcstack[1] == _cdist ]]; then
	_cdist "$@"
else
	compdef _cdist cdist
fi
