# Finds a library by its files, since modules on clusters often come without pkg-config data.
# Defines the target dependency::NAME, or stops with the package to install unless OPTIONAL is given.
function(find_c_library name)
    cmake_parse_arguments(arg OPTIONAL "HEADER;DEBIAN;CONDA" LIBRARY ${ARGN})
    find_path(${name}_INCLUDE_DIR ${arg_HEADER} PATH_SUFFIXES ${name} openblas HINTS ENV CPATH)
    find_library(${name}_LIBRARY NAMES ${arg_LIBRARY} HINTS ENV LIBRARY_PATH)
    if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
        add_library(dependency::${name} INTERFACE IMPORTED GLOBAL)
        target_include_directories(dependency::${name} INTERFACE ${${name}_INCLUDE_DIR})
        target_link_libraries(dependency::${name} INTERFACE ${${name}_LIBRARY})
    elseif(NOT arg_OPTIONAL)
        message(FATAL_ERROR "${name} was not found. Install ${arg_DEBIAN} (Debian) or ${arg_CONDA} "
            "(conda-forge), load its module, or add its prefix to CMAKE_PREFIX_PATH.")
    endif()
endfunction()

if(UFMSWEEP_ENGINE_ONLY)
    find_c_library(openblas HEADER openblas_config.h LIBRARY openblas OPTIONAL)
    return()
endif()

find_c_library(openblas HEADER openblas_config.h LIBRARY openblas DEBIAN libopenblas-dev CONDA openblas)
find_c_library(yaml HEADER yaml.h LIBRARY yaml DEBIAN libyaml-dev CONDA yaml)
find_c_library(jansson HEADER jansson.h LIBRARY jansson DEBIAN libjansson-dev CONDA jansson)
find_c_library(xxhash HEADER xxhash.h LIBRARY xxhash DEBIAN libxxhash-dev CONDA xxhash)
find_c_library(zip HEADER zip.h LIBRARY zip DEBIAN libzip-dev CONDA libzip)
find_c_library(zlib HEADER zlib.h LIBRARY z DEBIAN zlib1g-dev CONDA zlib)
find_c_library(archive HEADER archive.h LIBRARY archive DEBIAN libarchive-dev CONDA libarchive)
find_c_library(liblzf HEADER lzf.h LIBRARY lzf DEBIAN liblzf-dev CONDA liblzf)

# Debian's matio brings the serial HDF5 along. The two version their symbols apart, so each serves its own caller.
find_c_library(matio HEADER matio.h LIBRARY matio DEBIAN libmatio-dev CONDA libmatio)

# Debian keeps LAPACKE in a library of its own; other builds of OpenBLAS contain it.
find_c_library(lapacke HEADER lapacke.h LIBRARY lapacke openblas DEBIAN liblapacke-dev CONDA liblapacke)
target_link_libraries(dependency::lapacke INTERFACE dependency::openblas)

include(${CMAKE_CURRENT_LIST_DIR}/Hdf5.cmake)

if(UFMSWEEP_TESTS)
    find_c_library(cmocka HEADER cmocka.h LIBRARY cmocka DEBIAN libcmocka-dev CONDA cmocka)
endif()
