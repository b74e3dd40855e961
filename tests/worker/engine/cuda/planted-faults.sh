#!/usr/bin/env bash
# Shows that the harness can fail: a conformance case that passes must stop passing with a swapped transpose,
# with a wrong stride, with tf32 in place of fp32, and with each barrier of the kernels left out in turn.
#
# Usage: UFMSWEEP_CUDA_PLUGIN=HARNESS planted-faults.sh ENGINE_CONFORMANCE KERNEL_FOLDER
set -euo pipefail
conformance=$1
kernels=$2
missed=0

run_case() {
    "$conformance" cuda "$1" "fp32 16x3"
}

expect_caught() {
    local path=$1 fault=$2 status=0 output
    output=$(FAKE_CUDA_FAULT=$fault run_case "$path" 2>&1) || status=$?
    if [[ $status == 0 || $status == 77 ]]; then
        echo "FAIL $fault went unnoticed"
        missed=1
    else
        echo "ok   $fault was caught: $(grep -m1 -E 'FAIL|ERROR|error|harness' <<<"$output" || echo "status $status")"
    fi
}

run_case plain
run_case persistent
expect_caught plain transpose
expect_caught plain stride
expect_caught plain tf32
sites=$(cd "$kernels" && grep -n '__syncthreads();' -- *.cu *.cuh | cut -d: -f1,2)
for site in $sites; do
    [[ $site == persistent* ]] && path=persistent || path=plain
    expect_caught "$path" "barrier:$site"
done

# A trainer that meets a faulty fast path at its start goes on without it.
verdict=$(FAKE_CUDA_FAULT=barrier:$(grep -m1 persistent <<<"$sites") "$conformance" cuda self-test) || true
if [[ $verdict == *"(graph) the persistent path is not in use"* ]]; then
    echo "ok   the start-up check dropped the faulty path"
else
    echo "FAIL the start-up check said: $verdict"
    missed=1
fi
exit "$missed"
