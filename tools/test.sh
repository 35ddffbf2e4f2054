#!/bin/sh
# `npm test` and `npm run test:release`: sets up what is missing, then runs the projects of vitest.config.ts that $1 picks.
# The checks run beside all but the release tests. With more arguments, it runs only the tests that they name.
set -eu
cd "$(dirname "$0")/.."
project=$1
shift
export SURGKIT_WARNINGS_AS_ERRORS="${SURGKIT_WARNINGS_AS_ERRORS:-ON}"
./surgkit setup >&2
PATH="$PWD/node_modules/.bin:$PATH"

status=0
[ "$project" = release ] || [ $# -gt 0 ] || tsx tools/checks/main.ts &
vitest run --project "$project" "$@" || status=1
wait $! || status=1
exit $status
