#!/bin/sh
# Builds the hardware microbenchmarks and runs them on the first GPU, which must be a Hopper.
# Usage: run.sh [PREFIX...]   measures only the names that start with a PREFIX, such as l2.gpu
# The programs stay in build/hardware, where a profiler can run them.
set -eu
sources=$(cd "$(dirname "$0")" && pwd)
programs=$sources/../../build/hardware
mkdir -p "$programs"

for source in "$sources"/*.cu; do
    program=$programs/$(basename "$source" .cu)
    if [ ! -x "$program" ] || [ -n "$(find "$source" "$sources"/*.h -newer "$program")" ]; then
        # shellcheck disable=SC2046 # line 1 holds several flags
        nvcc $(sed -n '1s|^// nvcc: ||p' "$source") -o "$program" "$source"
    fi
    timeout "${TIMEOUT:-120}" "$program" "$@"
done
