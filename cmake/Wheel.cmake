# What pip installs beside the Python package, relative to site-packages. pyproject.toml has the rest.
set_target_properties(ufmsweep PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS ufmsweep RUNTIME DESTINATION ufmsweep/bin)
install(FILES packaging/wheel/_ufmsweep_command.py DESTINATION .)
if(TARGET ufmsweep-cuda)
    install(TARGETS ufmsweep-cuda LIBRARY DESTINATION ufmsweep/lib/ufmsweep)
endif()
