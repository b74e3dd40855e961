# Enables CUDA and sets UFMSWEEP_HAS_CUDA if there is a working nvcc of version 12 or later, with cuBLAS.
# Sets UFMSWEEP_HAS_CUDNN if there is cuDNN 9 too, which only ResNets need.
# Anything less leaves a build for CPUs and says why. Nothing here needs a GPU or a driver.
option(UFMSWEEP_CUDA "Build the CUDA plug-in if nvcc is found" ON)
set(UFMSWEEP_HAS_CUDA OFF)
set(UFMSWEEP_HAS_CUDNN OFF)
if(NOT UFMSWEEP_CUDA)
    return()
endif()

find_program(UFMSWEEP_NVCC NAMES ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} nvcc
    HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(NOT UFMSWEEP_NVCC)
    message(STATUS "No nvcc was found, so the CUDA plug-in will not be built")
    return()
endif()

execute_process(COMMAND ${UFMSWEEP_NVCC} --version OUTPUT_VARIABLE nvcc_banner ERROR_QUIET)
if(NOT nvcc_banner MATCHES "release ([0-9]+)" OR CMAKE_MATCH_1 LESS 12)
    message(WARNING "${UFMSWEEP_NVCC} is not CUDA 12 or later, so the CUDA plug-in will not be built")
    return()
endif()

# enable_language would stop the whole build if nvcc refused the host's compiler.
if(NOT CMAKE_CUDA_COMPILER)
    execute_process(COMMAND ${UFMSWEEP_NVCC} -x cu -E /dev/null
        RESULT_VARIABLE nvcc_failed OUTPUT_QUIET ERROR_VARIABLE nvcc_complaint)
    if(nvcc_failed AND NOT CMAKE_CUDA_HOST_COMPILER AND NOT DEFINED ENV{CUDAHOSTCXX})
        message(WARNING "nvcc does not work, so the CUDA plug-in will not be built. CUDAHOSTCXX chooses its "
            "host compiler.\n${nvcc_complaint}")
        return()
    endif()
    set(CMAKE_CUDA_COMPILER ${UFMSWEEP_NVCC} CACHE FILEPATH "The CUDA compiler" FORCE)
endif()

# Machine code for the first chip of each generation that nvcc knows, which runs on the rest of that generation.
# Each lengthens the build, so those after Hopper get PTX, which their driver compiles.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    execute_process(COMMAND ${UFMSWEEP_NVCC} --list-gpu-arch OUTPUT_VARIABLE known)
    string(REGEX MATCHALL "[0-9]+" known "${known}")
    list(SORT known COMPARE NATURAL)
    set(generation 0)
    foreach(chip ${known})
        if(generation LESS 9 AND NOT chip MATCHES "^${generation}.$")
            math(EXPR generation "${chip} / 10")
            list(APPEND chips ${chip}-real)
            set(newest ${chip})
        endif()
    endforeach()
    set(CMAKE_CUDA_ARCHITECTURES ${chips} ${newest}-virtual CACHE STRING "CUDA architectures")
endif()
enable_language(CUDA)
find_package(CUDAToolkit)
if(TARGET CUDA::cublas)
    set(UFMSWEEP_HAS_CUDA ON)
else()
    message(WARNING "cuBLAS was not found, so the CUDA plug-in will not be built")
    return()
endif()

# On many machines the only cuDNN is the one that pip installed with PyTorch.
find_program(UFMSWEEP_CUDNN_PYTHON NAMES $ENV{PYTHON} python3)
execute_process(COMMAND ${UFMSWEEP_CUDNN_PYTHON} -c "import nvidia.cudnn as c; print(*c.__path__, sep=';')"
    OUTPUT_VARIABLE cudnn_package OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
set(cudnn_places HINTS ${CUDNN_ROOT} ENV CUDNN_ROOT ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_DIR}
    ENV CPATH ENV LIBRARY_PATH PATHS ${cudnn_package})
# cudnn_graph.h is new in version 9.
find_path(CUDNN_INCLUDE_DIR cudnn_graph.h ${cudnn_places} PATH_SUFFIXES include)
find_library(CUDNN_LIBRARY libcudnn.so.9 ${cudnn_places} PATH_SUFFIXES lib lib64)
if(CUDNN_INCLUDE_DIR AND CUDNN_LIBRARY)
    set(UFMSWEEP_HAS_CUDNN ON)
else()
    message(STATUS "cuDNN 9 was not found (CUDNN_ROOT says where it is), so GPUs will train MLPs only")
endif()
