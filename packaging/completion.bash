# Commands, options and their choices are read from --help, so they are always those of the installed program.
_graphstep() {
    local program=$1 current=$2 previous=$3 help words=
    if ((COMP_CWORD == 1)) && [[ $current != -* ]]; then
        words=$("$program" --help | sed -n '/^SUBCOMMANDS/,$s/^  \([a-z]\+\).*/\1/p')
    else
        help=$("$program" "${COMP_WORDS[@]:1:COMP_CWORD > 1}" --help 2>/dev/null)
        if [[ $current == -* ]]; then
            words=$(sed -n 's/^ \{1,12\}\(-[a-z], *\)\?\(--[a-z-]\+\).*/\2/p' <<<"$help")
        elif [[ $previous == --* && $help =~ " $previous "([a-z]+(\|[a-z]+)+)[[:space:]] ]]; then
            words=${BASH_REMATCH[1]//|/ }
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _graphstep graphstep
