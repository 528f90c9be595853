# shellcheck shell=bash
# Commands, options and rules come from the program itself.

_cudatrace_rules() {
    "$1" explain | sed -n 's/^ \{0,2\}\([a-z][-a-z]*\)\( .*\)\{0,1\}$/\1/p'
}

_cudatrace_options() {
    "$1" help "$2" 2>/dev/null | sed -n 's/^  \(-., \)\{0,1\}\(--[-a-z]*\).*/\2/p'
    echo --help
}

_cudatrace_takes_value() {
    "$1" help "$2" 2>/dev/null | grep -Eq -e "^  (-., )?$3(, --[-a-z]+)? [^ ]"
}

_cudatrace_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

_cudatrace_value() {
    case $2:$prev in
    dump:--format) _cudatrace_offer 'text jsonl' ;;
    summary:--format) _cudatrace_offer 'text json' ;;
    *:--format) _cudatrace_offer 'text json html sarif junit suppressions' ;;
    *:--show) _cudatrace_offer 'notes warnings errors' ;;
    *:--color) _cudatrace_offer 'auto always never' ;;
    *:--fail-on) _cudatrace_offer "error warning note $(_cudatrace_rules "$1")" ;;
    *:--dir | *:--sysroot | *:--debug-dir | *:--source-root) _filedir -d ;;
    *:-o | *:--output | *:--suppressions | *:--gen-suppressions | *:--baseline) _filedir ;;
    esac
}

# Prints the index of the word where `run`'s program begins, if the cursor is that far.
_cudatrace_program_start() {
    local index word
    for ((index = 2; index <= COMP_CWORD; index++)); do
        word=${COMP_WORDS[index]}
        if [[ $word == -- ]] && ((index < COMP_CWORD)); then
            echo $((index + 1))
            return
        elif [[ $word == [=:] ]]; then
            ((index++))
        elif [[ $word != -* ]]; then
            echo "$index"
            return
        elif [[ ${COMP_WORDS[index + 1]-} != = ]] && _cudatrace_takes_value "$1" run "$word"; then
            ((index++))
        fi
    done
}

_cudatrace() {
    # shellcheck disable=SC2034 # _init_completion sets them all.
    local cur prev words cword split start
    _init_completion -s || return
    local program=${1/#\~\//$HOME/} command=${words[1]}

    if ((cword == 1)) || [[ $command == help ]]; then
        _cudatrace_offer "help $("$program" help | sed -n 's/^  \([a-z]*\) .*/\1/p')"
    elif [[ $command == run ]] && start=$(_cudatrace_program_start "$program") && [[ -n $start ]]; then
        _command_offset "$start"
    elif [[ $prev == -* ]] && { [[ $split == true ]] || _cudatrace_takes_value "$program" "$command" "$prev"; }; then
        _cudatrace_value "$program" "$command"
    elif [[ $cur == -* ]]; then
        _cudatrace_offer "$(_cudatrace_options "$program" "$command")"
    elif [[ $command == explain ]]; then
        _cudatrace_offer "$(_cudatrace_rules "$program")"
    elif [[ $command != doctor && $command != recorder ]]; then
        _filedir ctrace
    fi
}

complete -F _cudatrace cudatrace
