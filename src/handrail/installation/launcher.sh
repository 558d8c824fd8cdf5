#!/bin/sh
# Handrail's launcher, written by `handrail install`. Agents run or source it as: hook HOST MOMENT
# Every folder and program is named here, so that the caller's variables choose none.
#
# Starting Python takes longer than a check, so a running daemon is reached from here, through a pair
# of FIFOs (see daemon/slots.py). Unless a whole reply comes back, the Python client gets the payload.

set +aefmuvxC
unset -f echo kill printf pwd read test true umask wait
unset hr_heading hr_payload hr_reply hr_slot hr_timer
unset PYTHONEXECUTABLE __PYVENV_LAUNCHER__  # Python reads these two even under -I
LC_ALL=C  # lengths are in bytes

hr_client() {
    @CLIENT@ "$@" 2>/dev/null
}

hr_exchange() {
    # Opening both ends first keeps `open` from waiting for a daemon that is dead.
    exec 3<>"$hr_slot" 4>"$hr_slot" 3<>"$hr_slot.reply" 5<"$hr_slot.reply" 3>&-
    test -p "$hr_slot" || return  # it was taken away, and the payload must not land in a file
    {
        printf '%s\0' @FORMAT@ @PACKAGE@ $$ "$PPID" "$1" "$2" "$3" "$hr_payload"
        pwd -P
        printf '\0' && export -p && printf '\0'
    } >&4 && read -r hr_heading <&5 || return
    test "$hr_heading" = "$$ 0" || hr_reply=$(@HEAD@ -n 1 <&5)
    test "$hr_heading" = "$$ ${#hr_reply}" && printf %s "$hr_reply"
}

# Prints the reply. If time runs out, it fails with 124 and prints the slot.
hr_relay() {
    exec </dev/null 2>/dev/null
    test "${#hr_payload}" -le @MAX_RELAYED_BYTES@ || return
    umask 077
    set -C  # only one caller can create the file that claims a slot
    for hr_slot in @SLOTS@/*.call ''; do
        test -p "$hr_slot" && true >"$hr_slot.claim" && break
    done
    set +C
    test -n "$hr_slot" || return
    case $2 in
    after-tool | failed-tool) LC_ALL=C @SLEEP@ @SECONDS_AFTER_TOOL@ >/dev/null & ;;
    *) LC_ALL=C @SLEEP@ @SECONDS_BEFORE_TOOL@ >/dev/null & ;;
    esac
    hr_timer=$!
    # The exchange and its timer race, and the loser is killed.
    { trap '' PIPE; trap 'kill -9 "$hr_timer"' EXIT; hr_exchange "$@"; exit; } &
    wait "$hr_timer"
    case $? in
    137) wait $! ;;
    0) kill -9 $!; wait; printf '\n%s' "$hr_slot"; return 124 ;;
    *) kill -9 $!; wait; return 1 ;;
    esac
}

# A variable cannot hold NUL. The byte put in its place is just as invalid in JSON.
if test -O @SLOTS@/. && hr_payload=$(LC_ALL=C exec @TR@ '\000' '\002' 2>/dev/null); then
    hr_reply=$(hr_relay "$@")
    case $? in
    0) test -z "$hr_reply" || printf '%s\n' "$hr_reply" ;;
    124) printf %s "$hr_payload" 2>/dev/null | hr_client "$1" "$2" "$3" "${hr_reply##*/}" ;;
    *) printf %s "$hr_payload" 2>/dev/null | hr_client "$@" ;;
    esac
else
    hr_client "$@"
fi && exit 0

case $?:$2 in
1:* | 126:* | 127:*)
    # Python or the package cannot be loaded. Blocking would lock every open session.
    echo '{"systemMessage":"Handrail cannot start: nothing is guarded. Its Python or its package is gone or half upgraded. To repair it, run `python3 install.py` or `handrail install` again. To remove it, run `handrail uninstall`, or delete its hooks from the settings of this agent."}'
    ;;
*:before-tool)
    echo 'Handrail [check/unfinished]: this call could not be checked (the hook crashed). Try it again. If this repeats, the user can run `handrail doctor` or `handrail uninstall`.' >&2
    exit 2
    ;;
*:after-tool | *:failed-tool)
    echo 'Handrail [check/unfinished]: this call did run and must not be repeated, but its output could not be checked (the hook crashed).' >&2
    exit 2
    ;;
esac
exit 0
