set(image_sources convolution.c normalization.c pooling.c workspace.c)
list(TRANSFORM image_sources PREPEND cpu/image/)
add_library(ufm_engine STATIC choice.c device.c gpu.c memory.c pack.c pack_model.c plain.c self_test.c trial.c weights.c
    mlp/mlp.c mlp/muon.c resnet/build.c resnet/check.c resnet/resnet.c cpu/embedding.c cpu/muon.c cpu/open.c cpu/operations.c
    ${image_sources})
target_link_libraries(ufm_engine PUBLIC ufm_network ufm_cpu_threads ${CMAKE_DL_LIBS})

find_package(Threads REQUIRED)
add_library(ufm_cpu_threads STATIC cpu/threads.c)
target_link_libraries(ufm_cpu_threads PUBLIC ufm_base Threads::Threads)

# Without these, GCC does not vectorise a loop that holds a choice or a square root. They change no result.
set(UFM_LOOP_FLAGS -fno-trapping-math -fno-math-errno)

add_subdirectory(cpu/fused)
target_link_libraries(ufm_engine PRIVATE ufm_cpu_fused)

set_source_files_properties(cpu/embedding.c cpu/muon.c cpu/operations.c ${image_sources}
    PROPERTIES COMPILE_OPTIONS "${UFM_LOOP_FLAGS}")

if(TARGET dependency::openblas)
    target_sources(ufm_engine PRIVATE cpu/product_openblas.c)
    target_link_libraries(ufm_engine PRIVATE dependency::openblas)
else()
    target_sources(ufm_engine PRIVATE cpu/product_loops.c)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Cuda.cmake)
if(UFMSWEEP_HAS_CUDA)
    add_subdirectory(cuda)
endif()
