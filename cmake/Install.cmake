# The installed tree finds its own parts by relative paths, so it can be moved. It keeps the absolute paths of
# libraries outside the system's folders, as those of modules and conda environments are.
set(share share/ufmsweep)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)

# Otherwise CMake pads the search path in the build folder with an empty entry, which means the current folder.
set_target_properties(ufmsweep PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS ufmsweep RUNTIME DESTINATION bin)
if(TARGET ufmsweep-cuda)
    install(TARGETS ufmsweep-cuda LIBRARY DESTINATION lib/ufmsweep COMPONENT cuda)
endif()
install(DIRECTORY sweeps slurm DESTINATION ${share} USE_SOURCE_PERMISSIONS)
install(DIRECTORY python/ufmsweep DESTINATION ${share}/python PATTERN __pycache__ EXCLUDE)
install(FILES data/reacher.h5 data/swimmer.h5 data/hopper.h5 data/README.md DESTINATION ${share}/data)
install(FILES data/generate/driving.py DESTINATION ${share}/data/generate)
install(PROGRAMS scripts/fetch-paper-data DESTINATION ${share}/scripts)
install(FILES packaging/ufmsweep.1 DESTINATION share/man/man1)
install(FILES packaging/completion.bash DESTINATION share/bash-completion/completions RENAME ufmsweep)

# The manual has the repository's layout around it, so that its links and paths hold.
set(manual share/doc/ufmsweep)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${manual})
install(DIRECTORY docs DESTINATION ${manual})
install(DIRECTORY results/published DESTINATION ${manual}/results
    FILES_MATCHING PATTERN *.md PATTERN *.svg PATTERN report EXCLUDE
    PATTERN best-against-best EXCLUDE)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/manual-links)
foreach(folder data slurm sweeps)
    file(CREATE_LINK ../../ufmsweep/${folder} ${PROJECT_BINARY_DIR}/manual-links/${folder} SYMBOLIC)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/manual-links/ DESTINATION ${manual})

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The ufmsweep authors")
set(CPACK_PACKAGE_VENDOR "The ufmsweep authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Sweep orchestrator for neural multivariate regression")
set(CPACK_STRIP_FILES ON)

# The plug-in is a .deb of its own, so that the program does not depend on CUDA's packages.
set(CPACK_DEB_COMPONENT_INSTALL ON)
get_cmake_property(CPACK_COMPONENTS_ALL COMPONENTS) # left to CPack, a lone component loses its dependencies
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME ufmsweep)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION "Trains grids of networks, beside the Unconstrained Feature Model.")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_RECOMMENDS "openmpi-bin, gnuplot-nox | gnuplot")
set(CPACK_DEBIAN_CUDA_DESCRIPTION "The plug-in for NVIDIA GPUs. It needs their driver, and cuBLAS.")
set(CPACK_DEBIAN_CUDA_PACKAGE_DEPENDS "ufmsweep (= ${PROJECT_VERSION})")
include(CPack)
