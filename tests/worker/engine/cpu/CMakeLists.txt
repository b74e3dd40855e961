# The kernels exist on x86-64 only.
if(NOT DEFINED CACHE{UFM_AVX2_FLAGS})
    add_test(NAME fused.kernels COMMAND sh -c "exit 77")
    set_tests_properties(fused.kernels PROPERTIES SKIP_RETURN_CODE 77)
    return()
endif()

add_executable(fused_test main.c emulated_avx512.c emulated_bf16.c test_bf16.c test_kernels.c test_training.c)
target_link_libraries(fused_test PRIVATE ufm_conformance ufm_cpu_fused)
set_source_files_properties(emulated_avx512.c emulated_bf16.c
    PROPERTIES COMPILE_OPTIONS "${UFM_AVX2_FLAGS};-Wno-psabi")

foreach(kernel_set avx2 avx512 avx512-emulated bf16 bf16-emulated)
    add_test(NAME fused.${kernel_set} COMMAND fused_test ${kernel_set})
    set_tests_properties(fused.${kernel_set} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

# tests/worker/engine runs the same cases on the sets that the processor really has.
add_test(NAME fused.avx512-emulated.conformance COMMAND fused_test conformance)
set_tests_properties(fused.avx512-emulated.conformance PROPERTIES SKIP_RETURN_CODE 77)
