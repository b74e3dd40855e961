if(UFMSWEEP_HAS_CUDNN)
    add_library(ufm_cudnn STATIC cudnn/convolver.c cudnn/graph.c cudnn/library.c)
    target_include_directories(ufm_cudnn SYSTEM PUBLIC ${CUDNN_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
    target_compile_definitions(ufm_cudnn PRIVATE "CUDNN_BUILT_WITH=\"${CUDNN_LIBRARY}\"")
else()
    add_library(ufm_cudnn STATIC cudnn/absent.c)
endif()
target_link_libraries(ufm_cudnn PUBLIC ufm_network ${CMAKE_DL_LIBS})

add_library(ufmsweep-cuda MODULE elementwise.cu embedding.cu gpu.cu linear.cu muon.cu persistent.cu thin.cu update.cu
    image/convolution.cu image/loading.cu image/normalization.cu image/pooling.cu image/workspace.cu)
target_link_libraries(ufmsweep-cuda PRIVATE ufm_network ufm_cudnn CUDA::cublas)
# CMake takes the toolkit's folder for one that the loader searches, which on a cluster it seldom is.
get_filename_component(cublas_folder ${CUDA_cublas_LIBRARY} DIRECTORY)
set_target_properties(ufmsweep-cuda PROPERTIES
    CUDA_STANDARD 17
    CUDA_STANDARD_REQUIRED ON
    CUDA_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    INSTALL_RPATH ${cublas_folder}
    BUILD_WITH_INSTALL_RPATH ON)
# Denormals are flushed as on a CPU. Line numbers cost no speed, and compute-sanitizer's reports need them.
target_compile_options(ufmsweep-cuda PRIVATE --ftz=true -lineinfo -Xcompiler=-Wall,-Wextra
    $<$<BOOL:${UFMSWEEP_WERROR}>:--Werror=all-warnings>)
target_link_options(ufmsweep-cuda PRIVATE LINKER:--exclude-libs,ALL)
