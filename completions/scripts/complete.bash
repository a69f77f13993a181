# Completion of PROGRAM for bash 3.2 and later, with or without bash-completion.
# Neither the line nor a candidate is ever evaluated.

# Reads the line up to the cursor, since COMP_WORDS is split at : and = and keeps its quotes.
# Sets the caller's words, word (the last, unfinished), quote (if one is open) and escaped.
_PROGRAM_read_line() {
    local line=${COMP_LINE:0:COMP_POINT} started='' char i
    for ((i = 0; i < ${#line}; i++)); do
        char=${line:i:1}
        if [[ $escaped ]]; then
            [[ $quote && $char != [\$\`\"\\] ]] && word+=\\
            [[ $char == $'\n' ]] || { word+=$char; started=1; }
            escaped=''
        elif [[ $char == "$quote" ]]; then
            quote=''
        elif [[ $char == \\ && $quote != \' ]]; then
            escaped=1
        elif [[ $quote ]]; then
            word+=$char
        elif [[ $char == [\'\"] ]]; then
            quote=$char started=1
        elif [[ $char == [[:space:]] ]]; then
            [[ $started ]] && words+=("$word")
            word='' started=''
        elif [[ ${line:i:2} == \~/ && (! $started || $word == *= && ${word%=} != *[![:alnum:]_]*) ]]; then
            word+=$HOME started=1
        else
            word+=$char started=1
        fi
    done
}

# Adds text to the caller's reply, quoted to suit the quote that is open.
_PROGRAM_add_quoted() {
    local special=' !"#$&'\''()*;<>?[\]^`{|}~' char i
    if [[ $1 != *[![:alnum:]_.:=/@-]* ]]; then
        reply+=$1
        return
    fi
    for ((i = 0; i < ${#1}; i++)); do
        char=${1:i:1}
        case $quote$char in
            \'\' | \"\!) reply+=$quote\\$char$quote ;;
            \"[\$\`\"\\]) reply+=\\$char ;;
            [\'\"]?) reply+=$char ;;
            *) [[ $special == *"$char"* ]] && reply+=\\; reply+=$char ;;
        esac
    done
}

_PROGRAM_complete() {
    local words=() word='' quote='' escaped='' lines=() line candidate reply
    COMPREPLY=()
    _PROGRAM_read_line
    if [[ ${3-} == *[\<\>] ]]; then
        compopt -o default 2>/dev/null
        return 0
    fi

    # A flag's values come without the flag.
    local typed=$word
    [[ $word == -*=* ]] && typed=${word#*=}
    while IFS= read -r line; do
        lines+=("$line")
    done <<<"$("${words[0]}" __complete "${words[@]:1}" "$word" 2>/dev/null </dev/null)"

    # Readline replaces only $2, the end of the word, so each reply is that and what the candidate adds to it.
    local kept=$2 count=$((${#lines[@]} - 1)) i
    [[ $escaped ]] && kept=${kept%\\}
    [[ ${lines[count]} == :3[68] ]] && compopt -o nosort 2>/dev/null # their order matters
    for ((i = 0; i < count; i++)); do
        line=${lines[i]} candidate=${lines[i]%%$'\t'*} reply=$kept
        [[ $candidate == "$typed"* ]] || continue
        _PROGRAM_add_quoted "${candidate:${#typed}}"
        if [[ ${COMP_TYPE-} == 63 ]]; then # the replies are only to be listed
            [[ $line == *$'\t'* ]] && printf -v reply '%-24s  (%s)' "$reply" "${line#*$'\t'}"
        elif [[ $quote ]]; then
            [[ $reply == "$quote"* ]] && reply=$quote$reply # readline would merge it with the opening quote
            ((count == 1)) && reply+=$quote
        elif ((count == 1)) && [[ $candidate != *[=./] ]]; then
            reply+=' '
        fi
        COMPREPLY+=("$reply")
    done
    return 0
}

complete -o nospace -F _PROGRAM_complete PROGRAM
