# The CUDA back end's own source, built by the C++ compiler against the harness, as a plug-in for tests.
enable_language(CXX)
set(backend ${PROJECT_SOURCE_DIR}/worker/engine/cuda)
file(GLOB mlp_sources CONFIGURE_DEPENDS ${backend}/*.cu)
file(GLOB image_sources CONFIGURE_DEPENDS ${backend}/image/*.cu)
set_source_files_properties(${mlp_sources} ${image_sources} PROPERTIES LANGUAGE CXX)

add_library(fake_cuda_harness OBJECT ${image_sources} convolution.cpp cublas.cpp cudnn.cpp devices.cpp streams.cpp
    threads.cpp traffic.cpp ${backend}/cudnn/convolver.c ${backend}/cudnn/graph.c ${backend}/cudnn/library.c)
target_compile_definitions(fake_cuda_harness PRIVATE
    "CUDNN_BUILT_WITH=\"${CMAKE_CURRENT_BINARY_DIR}/libufmsweep-fake-cuda.so\"")
add_library(ufmsweep-fake-cuda MODULE ${mlp_sources})
add_library(ufmsweep-counting-cuda MODULE ${mlp_sources}) # see traffic.cpp
target_compile_options(ufmsweep-counting-cuda PRIVATE -fno-sanitize=all -fsanitize=thread)
foreach(plugin ufmsweep-fake-cuda ufmsweep-counting-cuda)
    target_link_libraries(${plugin} PRIVATE fake_cuda_harness ufm_network ${CMAKE_DL_LIBS})
endforeach()
foreach(target fake_cuda_harness ufmsweep-fake-cuda ufmsweep-counting-cuda)
    target_include_directories(${target} PRIVATE include)
    set_target_properties(${target} PROPERTIES CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden)
    # Kernels view shared memory as several types. Threads are switched without the processor's shadow stack.
    target_compile_options(${target} PRIVATE -O2 -fopenmp-simd -fno-strict-aliasing -Wall -Wextra -Wshadow
        -Wno-unknown-pragmas $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-fcf-protection=none>
        $<$<BOOL:${UFMSWEEP_WERROR}>:-Werror>)
endforeach()

add_executable(cuda_test_backend test_backend.c)
target_link_libraries(cuda_test_backend PRIVATE ufm_conformance)

function(add_harness_test name)
    add_test(NAME cuda.harness.${name} COMMAND ${ARGN})
    set_tests_properties(cuda.harness.${name} PROPERTIES
        ENVIRONMENT "UFMSWEEP_CUDA_PLUGIN=$<TARGET_FILE:ufmsweep-fake-cuda>;CUDA_VISIBLE_DEVICES=0")
endfunction()

# On a real GPU, and skipped without one. CUDA maps memory where AddressSanitizer keeps a gap.
function(add_gpu_test name)
    if(TARGET ufmsweep-cuda)
        add_test(NAME cuda.gpu.${name} COMMAND ${ARGN})
        set_tests_properties(cuda.gpu.${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
            "UFMSWEEP_CUDA_PLUGIN=$<TARGET_FILE:ufmsweep-cuda>;ASAN_OPTIONS=protect_shadow_gap=0:detect_leaks=0")
    endif()
endfunction()

add_harness_test(backend cuda_test_backend)
add_harness_test(planted-faults ${CMAKE_CURRENT_SOURCE_DIR}/planted-faults.sh $<TARGET_FILE:engine_conformance>
    ${backend})
add_harness_test(resnet engine_test_resnet cuda)
add_gpu_test(resnet engine_test_resnet cuda)
foreach(path plain graph persistent self-test)
    add_harness_test(${path} engine_conformance cuda ${path})
    add_gpu_test(${path} engine_conformance cuda ${path})
endforeach()
# As on compute capabilities 8.6 and 8.9, where the same networks get smaller tiles.
add_harness_test(small-chip ${CMAKE_COMMAND} -E env FAKE_CUDA_SHARED_KIB=99 $<TARGET_FILE:engine_conformance>
    cuda persistent)

# As on a V100 or a T4.
foreach(precision tf32 bf16)
    add_harness_test(old-card.${precision} ${CMAKE_COMMAND} -E env FAKE_CUDA_CAPABILITY=7.0
        $<TARGET_FILE:engine_conformance> cuda graph ${precision})
endforeach()
add_gpu_test(crowd engine_conformance cuda graph "135 members")

foreach(part graphs engines)
    if(TARGET ufm_cudnn AND CUDNN_INCLUDE_DIR AND CUDNN_LIBRARY)
        add_executable(cuda_test_cudnn_${part} test_cudnn_${part}.c)
        target_link_libraries(cuda_test_cudnn_${part} PRIVATE ufm_engine ufm_cudnn)
        add_test(NAME cuda.cudnn.${part} COMMAND cuda_test_cudnn_${part})
    else()
        # Never built. It tells clang-tidy where to find a header.
        add_library(cuda_test_cudnn_${part} OBJECT EXCLUDE_FROM_ALL test_cudnn_${part}.c)
        target_include_directories(cuda_test_cudnn_${part} PRIVATE include)
        add_test(NAME cuda.cudnn.${part} COMMAND sh -c "echo 'skip there is no cuDNN 9'; exit 77")
    endif()
    set_tests_properties(cuda.cudnn.${part} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
# cuDNN tries to start cuBLAS, which leaks when it finds no device.
set_tests_properties(cuda.cudnn.engines PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0:protect_shadow_gap=0)
