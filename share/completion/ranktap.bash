# Completion for bash. ranktap itself says what may follow: see bin/complete.c.
# shellcheck shell=bash

# Splits the line up to the cursor into `words` as the shell would, and expands nothing.
# `quote` is left with the quote that is still open. COMP_WORDS will not do, since it is also
# split at '=', ':' and '('.
_ranktap_split() {
    local line=${COMP_LINE:0:COMP_POINT} word='' started='' letter i
    for ((i = 0; i < ${#line}; i++)); do
        letter=${line:i:1}
        if [[ $letter == \\ && $quote != \' ]]; then
            word+=${line:++i:1}
        elif [[ $letter == "$quote" ]]; then
            quote=
        elif [[ ! $quote && $letter == [\'\"] ]]; then
            quote=$letter
        elif [[ ! $quote && $letter == [[:space:]] ]]; then
            [[ $started ]] && words+=("$word")
            word='' started=''
            continue
        else
            word+=$letter
        fi
        started=yes
    done
    words+=("$word")
}

# $2 is the part of the last word that bash will replace.
_ranktap() {
    local words=() quote='' answer line
    _ranktap_split
    mapfile -t answer < <("${1/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)

    local word=${words[${#words[@]} - 1]} kind=${answer[0]-} kept=${answer[1]-}
    local before=${word%"$2"}
    COMPREPLY=()
    for line in "${answer[@]:2}"; do
        line=$kept${line%%$'\t'*}
        COMPREPLY+=("${line#"$before"}")
    done

    if [[ $kind == programs && $word != */* ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$word")
    elif [[ $kind != words && ${#COMPREPLY[@]} == 0 ]]; then
        compopt -o default
    elif [[ $quote && ${#COMPREPLY[@]} == 1 ]]; then
        # A lone match would close the quote, in the middle of a config string.
        COMPREPLY+=("${COMPREPLY[0]}...")
    elif [[ ${COMPREPLY[0]-} == *= ]]; then
        compopt -o nospace
    fi
}

complete -F _ranktap ranktap
