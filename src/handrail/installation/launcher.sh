#!/bin/sh
# Handrail's launcher, written by `handrail install`. Agents run or source it as: hook HOST MOMENT
# The home and the Python are named here, so that the caller's variables choose neither.

unset PYTHONEXECUTABLE __PYVENV_LAUNCHER__  # Python reads these two even under -I
@CLIENT@ "$@" 2>/dev/null && exit 0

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
