#!/bin/sh
# Builds, tests and times Surgkit's addons. It needs a C++ compiler, CMake, PyTorch and, for CUDA, nvcc, but no Node or
# network. Usage: sh run.sh [--device cuda|cuda:N|cpu]. Results also go to the folder $OUT, if that is set.
set -eu

if [ -z "${LIBTORCH:-}" ]; then
  LIBTORCH=$(python3 -c 'import importlib.util as u; print(u.find_spec("torch").submodule_search_locations[0])' 2>/dev/null) || {
    echo "error: python3 has no PyTorch. Put one that has first on PATH, or set LIBTORCH." >&2
    exit 1
  }
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
tar -xzf "$(dirname "$0")/bundle.tar.gz" -C "$work"

# The bundle's programs come last, so the machine's own make is preferred.
export LIBTORCH SURGKIT_CACHE="$work/cache" PATH="$PATH:$work/bin"
out=${OUT:-$work}
mkdir -p "$out"

# Through a file, because a pipeline has the status of its last command.
echo 0 >"$work/status"
{ OUT=$out "$work/bin/node" "$work/dist/check.js" "$@" 2>&1 || echo $? >"$work/status"; } | tee "$out/gpu-check.log"
exit "$(cat "$work/status")"
