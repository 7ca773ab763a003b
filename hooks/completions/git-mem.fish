# Completion for `git-mem`. Fish's completion for git uses it for `git mem`.
complete -c git-mem -f -a '(git-mem complete -- (commandline -opc)[2..] "$(commandline -ct)" 2>/dev/null)'
