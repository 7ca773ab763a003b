#compdef git-mem
#description sync, merge, cap and share the memory of coding agents

local -a found
found=(${(f)"$(git-mem complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
compadd -a found
