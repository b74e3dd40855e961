# shellcheck shell=bash
# A check in steps, each with a time limit, that may need several calls to stay within a deadline. The record
# is all that passes from one call to the next, so that the next may run on a fresh machine.

step_deadline=465 # seconds into a call, leaving a few for a step that will not stop
step_skipped=77   # the exit status of a step that does not apply
steps_incomplete=75
step_lines=()
declare -A earlier_lines=() step_counts=([passed]=0 [FAILED]=0 [skipped]=0 [left]=0)

# steps_begin RECORD SUBJECT: goes on with an incomplete record of the same subject, or else starts anew.
steps_begin() {
    local record=$1 heading="A check of $2" line
    if [[ -f $record && $(head -n 1 "$record") == "$heading" ]] &&
        grep -E '^(COMPLETE|INCOMPLETE): ' "$record" | tail -n 1 | grep -q ^INCOMPLETE; then
        while IFS= read -r line; do
            earlier_lines[${line%%  *}]=$line # a later summary overrides an earlier one
        done < <(sed -n '/^== summary$/,/^\(IN\)\?COMPLETE: /p' "$record" | grep -E '  +[0-9]+ s  ')
    else
        echo "$heading" >"$record"
    fi
}

note_step() {
    local verdict=${1##* s  }
    step_lines+=("$1")
    step_counts[${verdict%%[ :]*}]=$((step_counts[${verdict%%[ :]*}] + 1))
}

# step_always NAME SECONDS FUNCTION [ARGUMENT...] runs an exported function, which finds its limit in
# $step_seconds. It returns whether the step passed.
step_always() {
    local name=$1 limit=$2 started=$SECONDS verdict
    shift 2
    printf '\n== %s\n' "$name"
    step_seconds=$limit timeout --kill-after 5 "$limit" bash -euo pipefail -c '"$@"' step "$@" </dev/null
    case $? in
    0) verdict=passed ;;
    "$step_skipped") verdict=skipped ;;
    124 | 137) verdict="left: it timed out" ;;
    *) verdict=FAILED ;;
    esac
    note_step "$(printf '%-42s %4d s  %s' "$name" $((SECONDS - started)) "$verdict")"
    [[ $verdict == passed ]]
}

# The same, unless an earlier call has done the step, or this one cannot give it all of its time. A step that
# has timed out gets half as much again.
step() {
    local name=$1 limit=$2 earlier=${earlier_lines[$1]:-}
    shift 2
    [[ $earlier == *"left: it timed out" ]] && limit=$((limit * 3 / 2))
    if [[ -n $earlier && $earlier != *" s  left: "* ]]; then
        note_step "$earlier"
    elif ((SECONDS + limit > step_deadline)); then
        note_step "${earlier:-$(printf '%-42s %4d s  %s' "$name" 0 "left: there was no time for it")}"
    else
        step_always "$name" "$limit" "$@"
    fi
}

# Returns 1 if a step has failed, and else $steps_incomplete if one is left.
steps_end() {
    local counts="${step_counts[passed]} passed, ${step_counts[FAILED]} failed, ${step_counts[skipped]} skipped"
    printf '\n== summary\n'
    printf '%s\n' "${step_lines[@]}"
    if ((step_counts[left] > 0)); then
        echo "INCOMPLETE: $counts, ${step_counts[left]} left; the same command goes on with those"
    else
        echo "COMPLETE: $counts"
    fi
    ((step_counts[FAILED] == 0)) || return 1
    ((step_counts[left] == 0)) || return "$steps_incomplete"
}
