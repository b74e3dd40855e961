#!/usr/bin/env bash
# Cross-compiles the engine for 64-bit Arm, and runs the conformance cases on its NEON kernels under QEMU. They
# must pass, and leave the same bits as this machine's AVX2 kernels do.
#
# Usage: arm.sh SOURCE_FOLDER BUILD_FOLDER NATIVE_ENGINE_CONFORMANCE
set -euo pipefail
source=$1
build=$2
native=$3

for tool in aarch64-linux-gnu-gcc qemu-aarch64; do
    if ! command -v "$tool" >/dev/null; then
        echo "skip there is no $tool; Debian has gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user"
        exit 77
    fi
done

# Without AVX2, this ends the test as skipped.
expected=$("$native" cpu avx2 | grep '^bits ')

# This machine's flags and libraries are not for Arm.
env -u CFLAGS -u CPPFLAGS -u LDFLAGS cmake -S "$source" -B "$build" -DCMAKE_SYSTEM_NAME=Linux \
    -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc \
    -DCMAKE_FIND_ROOT_PATH=/usr/aarch64-linux-gnu -DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,INCLUDE,PACKAGE}=ONLY \
    -DUFMSWEEP_{ENGINE_ONLY,TESTS,WERROR}=ON -DUFMSWEEP_CUDA=OFF >/dev/null
cmake --build "$build" --parallel "$(nproc)" --target engine_conformance >"$build/build.log" 2>&1 ||
    { tail -n 40 "$build/build.log" && exit 1; }

qemu-aarch64 -L /usr/aarch64-linux-gnu "$build/tests/engine/engine_conformance" cpu neon | tee "$build/cases.log"
if ! grep -qxF "$expected" "$build/cases.log"; then
    echo "FAIL AVX2 gives other $expected"
    exit 1
fi
echo "ok   AVX2 gives the same bits"
