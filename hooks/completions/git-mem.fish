# Completion for `git mem` and `git-mem`. It is loaded at start, since it adds to git's own.
function __git_mem_complete
    set -l words (commandline -opc)
    set -l at (contains -i -- mem $words; or echo 1)
    set -e words[1..$at]
    git-mem complete -- $words "$(commandline -ct)" 2>/dev/null
end
complete -c git-mem -f -a '(__git_mem_complete)'
complete -c git -n __fish_use_subcommand -f -a mem
complete -c git -n '__fish_seen_subcommand_from mem' -f -a '(__git_mem_complete)'
