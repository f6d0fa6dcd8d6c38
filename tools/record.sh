#!/usr/bin/env bash
# Records programs' output on a real card. Run it on a machine with an H100 and nvcc.
# usage: record.sh OUTPUT_FOLDER tests/programs/GROUP/NAME.cu|tests/programs/isa/LIST.txt ...
set -euo pipefail
output=$(realpath "$1")
shift
cutlass=${CUTLASS:-.tools/data/cutlass_library/source/include}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

record() {
    local path=$1 name source arguments=()
    name=$(basename "${path%.*}")
    source=$path
    if [ "${path##*.}" = txt ]; then
        source=$(dirname "$path")/forms.cu
        arguments=("$path")
    fi
    # shellcheck disable=SC2046
    nvcc "$source" $(sed -n "1s|\$CUTLASS|$cutlass|; 1s|^// nvcc:||p" "$source") -w -o "$work/$name"
    CUDA_CACHE_DISABLE=1 timeout 300 "$work/$name" "${arguments[@]}" >"$output/$name.expected" 2>"$output/$name.stderr" ||
        echo "$name ended with status $?" >&2
}

for path in "$@"; do
    record "$path" &
done
wait
