add_library(ufm_cpu_fused STATIC fused.c)
target_link_libraries(ufm_cpu_fused PUBLIC ufm_network ufm_cpu_threads)

if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64|aarch64|arm64)$")
    return()
endif()

target_sources(ufm_cpu_fused PRIVATE bf16.c muon.c network.c pack.c panels.c race.c step.c)

# With a sanitizer's checks on every access, the unrolled tiles take minutes to compile.
if(UFMSWEEP_SANITIZE)
    target_compile_definitions(ufm_cpu_fused PUBLIC UFM_FUSED_COMPACT)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    target_compile_definitions(ufm_cpu_fused PRIVATE UFM_FUSED_NEON)
    target_sources(ufm_cpu_fused PRIVATE kernels/neon.c)
    set_source_files_properties(kernels/neon.c PROPERTIES COMPILE_OPTIONS "-DUFM_FUSES_MULTIPLY_ADD;${UFM_LOOP_FLAGS}")
    return()
endif()

target_compile_definitions(ufm_cpu_fused PRIVATE UFM_FUSED_X86)
target_sources(ufm_cpu_fused PRIVATE kernels/avx2.c kernels/avx512.c)

# Only the kernels are compiled for more than the baseline processor.
set(UFM_AVX2_FLAGS -mavx2 -mfma -mbmi -mbmi2 -mpopcnt -DUFM_FUSES_MULTIPLY_ADD ${UFM_LOOP_FLAGS} CACHE INTERNAL "")
set_source_files_properties(kernels/avx2.c PROPERTIES COMPILE_OPTIONS "${UFM_AVX2_FLAGS}")
set_source_files_properties(kernels/avx512.c PROPERTIES COMPILE_OPTIONS "${UFM_AVX2_FLAGS};-mavx512f")

# Older compilers, which clusters still have, lack the bfloat16 instructions or cannot ask for them.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_FLAGS -mavx512bf16)
check_c_source_compiles("int main(void) { return __builtin_cpu_supports(\"avx512bf16\"); }" UFM_COMPILES_BF16)
if(UFM_COMPILES_BF16)
    target_compile_definitions(ufm_cpu_fused PRIVATE UFM_FUSED_BF16)
    target_sources(ufm_cpu_fused PRIVATE kernels/avx512_bf16.c)
    set_source_files_properties(kernels/avx512_bf16.c
        PROPERTIES COMPILE_OPTIONS "${UFM_AVX2_FLAGS};-mavx512f;-mavx512bw;-mavx512bf16")
endif()
