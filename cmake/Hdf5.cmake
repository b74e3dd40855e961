# Defines dependency::hdf5 and finds MPI where it is needed, or stops with what to install.

# FindHDF5 takes the first HDF5 on the search path, which is often the serial one of a conda environment.
function(look_past_serial_hdf5)
    find_program(UFMSWEEP_FIRST_H5CC NAMES h5pcc h5cc NAMES_PER_DIR)
    find_program(UFMSWEEP_H5PCC h5pcc)
    mark_as_advanced(UFMSWEEP_FIRST_H5CC UFMSWEEP_H5PCC)
    execute_process(COMMAND ${UFMSWEEP_FIRST_H5CC} -showconfig OUTPUT_VARIABLE settings ERROR_QUIET)
    if(UFMSWEEP_H5PCC AND NOT settings MATCHES "Parallel HDF5: (yes|ON)")
        get_filename_component(prefix ${UFMSWEEP_H5PCC}/../.. ABSOLUTE)
        set(HDF5_ROOT ${prefix} PARENT_SCOPE)
    endif()
endfunction()

if(UFMSWEEP_MPI AND NOT HDF5_ROOT AND NOT DEFINED ENV{HDF5_ROOT})
    look_past_serial_hdf5()
endif()
set(HDF5_PREFER_PARALLEL ${UFMSWEEP_MPI})
find_package(HDF5 COMPONENTS C HL)

if(UFMSWEEP_MPI)
    string(CONCAT hdf5_fix "Install libhdf5-openmpi-dev (Debian) or 'hdf5=*=mpi_openmpi*' (conda-forge), or set "
        "HDF5_ROOT to a parallel build; then configure again in an empty build folder. -DUFMSWEEP_MPI=OFF builds "
        "for one machine, with any HDF5.")
else()
    set(hdf5_fix "Install libhdf5-dev (Debian) or hdf5 (conda-forge), or set HDF5_ROOT.")
endif()
if(NOT HDF5_FOUND)
    message(FATAL_ERROR "HDF5 was not found. ${hdf5_fix}")
endif()

# The header is asked, because older versions of CMake take every HDF5 2 for a serial one.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_INCLUDES ${HDF5_INCLUDE_DIRS})
check_symbol_exists(H5_HAVE_PARALLEL H5pubconf.h UFMSWEEP_HDF5_IS_PARALLEL)
unset(CMAKE_REQUIRED_INCLUDES)
if(UFMSWEEP_MPI AND NOT UFMSWEEP_HDF5_IS_PARALLEL)
    message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} is serial, and ufmsweep needs a parallel one. ${hdf5_fix}")
endif()

add_library(dependency::hdf5 INTERFACE IMPORTED GLOBAL)
target_include_directories(dependency::hdf5 INTERFACE ${HDF5_INCLUDE_DIRS})
target_link_libraries(dependency::hdf5 INTERFACE ${HDF5_HL_LIBRARIES} ${HDF5_LIBRARIES})

# A parallel HDF5's headers include MPI's, even in a build for one machine.
if(UFMSWEEP_HDF5_IS_PARALLEL)
    find_package(MPI REQUIRED COMPONENTS C)
    target_link_libraries(dependency::hdf5 INTERFACE MPI::MPI_C)
endif()
