# Completion for `git mem` and `git-mem`. Git's own completion calls _git_mem.
_git_mem() {
	local at=0 word
	while ((at < COMP_CWORD)) && [[ ${COMP_WORDS[at]} != mem && ${COMP_WORDS[at]##*/} != git-mem ]]; do
		((at += 1))
	done
	COMPREPLY=()
	while IFS= read -r word; do
		printf -v word '%q ' "$word"
		COMPREPLY+=("${word/%\/ //}")
	done < <(git-mem complete -- "${COMP_WORDS[@]:at+1:COMP_CWORD-at}" 2>/dev/null)
}
complete -o nospace -F _git_mem git-mem
