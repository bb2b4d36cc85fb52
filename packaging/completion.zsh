#compdef graphstep
# Commands and options are read from --help, so they are always those of the installed program.
if (( CURRENT == 2 )) && [[ $PREFIX != -* ]]; then
    compadd -- $($words[1] --help | sed -n '/^SUBCOMMANDS/,$s/^  \([a-z]\+\).*/\1/p')
    _files
elif [[ $PREFIX == -* ]]; then
    compadd -- $($words[1] ${words[2]:#-*} --help 2>/dev/null | sed -n 's/^ \{1,12\}\(-[a-z], *\)\?\(--[a-z-]\+\).*/\2/p')
else
    _files
fi
