# Completion of cdist for fish. The program itself knows the candidates.
function __cdist_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l word (commandline -ct)
    set -l candidates (command cdist candidates -- $words "$word" 2>/dev/null)
    if test "$candidates[1]" = :files
        __fish_complete_path "$word"
    else
        string join \n -- $candidates
    end
end
complete -c cdist -f -a '(__cdist_complete)'
