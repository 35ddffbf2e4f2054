#!/bin/sh
# Installs the npm packages and compiles the TypeScript of a checkout, unless they are up to date. Prints to stderr.
set -eu
cd "$(dirname "$0")/.."
exec >&2

if ! node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit((a === 20 ? b >= 19 : a * 100 + b >= 2212) ? 0 : 1)' 2>/dev/null; then
  echo "error: Surgkit needs Node.js 20.19, or 22.12 or later. Install it from https://nodejs.org, then run this again."
  exit 1
fi

# Two runs at once would install over each other. The lock ends with this script.
if command -v flock >/dev/null; then
  exec 9<tools/prepare.sh
  flock 9
fi

installed=node_modules/.surgkit-installed
built=node_modules/.surgkit-built

if ! cmp -s package-lock.json "$installed"; then
  echo "Installing npm packages..."
  npm install --no-save --ignore-scripts --include=dev --no-audit --no-fund --loglevel=error
  cp package-lock.json "$installed"
fi

stale() {
  [ -f "$built" ] || return 0
  for source in packages/*/src apps/*/src; do [ -d "${source%src}dist" ] || return 0; done
  [ -n "$(find packages/*/src apps/*/src apps/*/page native tsconfig.base.json "$installed" -newer "$built" | head -n 1)" ]
}

if stale; then
  echo "Compiling TypeScript..."
  touch "$built.new"
  TURBO_TELEMETRY_DISABLED=1 npm run --silent build >"$built.log" 2>&1 || { cat "$built.log"; exit 1; }
  mv "$built.new" "$built"
fi
