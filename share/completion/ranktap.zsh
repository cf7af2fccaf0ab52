#compdef ranktap
# Completion for zsh. ranktap itself says what may follow: see bin/complete.c.

local -a answer finished unfinished
answer=("${(@f)$(${(Q)~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
local kind=$answer[1] kept=$answer[2] line
compset -p $#kept

# No space follows a word that takes a value, or one that is part of a config string.
for line in $answer[3,-1]; do
    if [[ $line == *=$'\t'* || $kept == *\(* ]]; then
        unfinished+=("${${line%$'\t'}/$'\t'/:}")
    else
        finished+=("${${line%$'\t'}/$'\t'/:}")
    fi
done

local failed=1
_describe word finished -- unfinished -S '' && failed=0
case $kind in
files) _files && failed=0 ;;
programs) _command_names -e && failed=0 ;;
esac
return failed
