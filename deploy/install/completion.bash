# shellcheck shell=bash
# Completes ulam and ulam-mpi from their own --help, and otherwise leaves it to file names.

_ulam_choices() {
    local program=$1 current=$2 previous=$3 command=() word
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ ${#command[@]} == 0 || ${command[*]} == cluster ]] && command+=("$word")
    done
    if [[ ${#command[@]} == 0 || ${command[*]} == cluster ]]; then
        "$program" "${command[@]}" --help |
            awk -v n=${#command[@]} 'listing && /^  / { print $(n + 1) } /^Commands:/ { listing = 1 }'
    elif [[ $previous == --sampler ]]; then
        echo xoshiro philox mt19937 sobol grid
    elif [[ $previous == --decimal ]]; then
        echo point comma
    elif [[ $previous == --device ]]; then
        echo cpu cuda interpreter mailbox
    elif [[ $current == -* ]]; then
        "$program" "${command[@]}" --help | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p'
    fi
}

_ulam() {
    mapfile -t COMPREPLY < <(compgen -W "$(_ulam_choices "$@" 2>/dev/null | uniq)" -- "$2")
}

complete -o default -F _ulam ulam ulam-mpi
