#!/bin/sh
# `npm test`: sets up what is missing, then runs the checks beside the tests. With arguments, it runs only the tests that they name.
set -eu
cd "$(dirname "$0")/.."
export SURGKIT_WARNINGS_AS_ERRORS="${SURGKIT_WARNINGS_AS_ERRORS:-ON}"
./surgkit setup >&2
PATH="$PWD/node_modules/.bin:$PATH"

status=0
[ $# -gt 0 ] || tsx tools/checks/main.ts &
vitest run "$@" || status=1
wait $! || status=1
exit $status
