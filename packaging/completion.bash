# shellcheck shell=bash
# Bash completion for ufmsweep. Commands, options and choices are read from its own help.

_ufmsweep() {
    local program=$1 word=$2 previous=$3 words value
    if ((COMP_CWORD == 1)); then
        words=$("$program" --help 2>/dev/null | sed -n 's/^  \([a-z]*\) .*/\1/p')
        [[ $word != -* ]] || words="--help --version"
    else
        local help
        help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | grep '^  -')
        value=$(awk -v option="$previous" '$1 == option { print $2 }' <<<"$help")
        if [[ $value =~ ^[a-z]+(\|[a-z]+)+$ ]]; then
            words=${value//|/ }
        elif [[ $word == -* ]]; then
            words="--help $(sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p' <<<"$help")"
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -W "${words:-}" -- "$word")
}

complete -o default -F _ufmsweep ufmsweep
