#compdef PROGRAM
# Completion of PROGRAM for zsh. Neither the line nor a candidate is ever evaluated.

_PROGRAM() {
    local -a arguments lines finished unfinished unsorted
    local typed=$PREFIX home line word entry

    # PREFIX lacks the opening quote, but has the escapes that were typed after it.
    case $compstate[quote] in
        \') ;;
        \") typed=\"$typed\"; typed=${(Q)typed} ;;
        *) typed=${(Q)typed} ;;
    esac
    for word in "${(@)words[1,CURRENT-1]}"; do
        [[ $word == \~/* ]] && word=${(q)HOME}${word#\~}
        arguments+=("${(Q)word}")
    done
    if [[ $typed == -*=* ]]; then
        compset -P 1 '*=' # a flag's values come without the flag
    elif [[ $words[CURRENT] == \~/* ]] && compset -P '\~/'; then
        home=$HOME/ typed=$HOME${typed#\~}
    fi

    lines=("${(@f)$("$arguments[1]" __complete "${(@)arguments[2,-1]}" "$typed" 2>/dev/null </dev/null)}")
    for line in "${(@)lines[1,-2]}"; do
        word=${${line%%$'\t'*}#"$home"}
        entry=${${word//\\/\\\\}//:/\\:}
        [[ $line == *$'\t'* ]] && entry+=:${${line#*$'\t'}//\\/\\\\}
        if [[ $word == *[=./] ]]; then
            unfinished+=("$entry")
        else
            finished+=("$entry")
        fi
    done
    [[ $lines[-1] == :3[68] ]] && unsorted=(-V) # their order matters
    _describe $unsorted PROGRAM finished -- unfinished -S ''
}

# The file is either loaded from $fpath at the first TAB, or sourced.
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
    _PROGRAM "$@"
else
    (( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }
    compdef _PROGRAM PROGRAM
fi
