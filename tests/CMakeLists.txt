# The tests mirror the tree. Those of the engine are added by the top file, since they build without the rest.
add_subdirectory(common/data data)
add_subdirectory(common/ufm)
add_subdirectory(faults)
add_subdirectory(fuzz)
add_subdirectory(program)

# Each LAYER/test_NAME.c is the CTest test units.NAME.
file(GLOB units CONFIGURE_DEPENDS answer/test_*.c common/test_*.c coordinator/test_*.c tune/test_*.c worker/test_*.c)
foreach(source ${units})
    get_filename_component(program ${source} NAME_WE)
    string(REPLACE test_ units. name ${program})
    add_executable(${program} ${source})
    target_link_libraries(${program} PRIVATE ufm_tune ufm_report ufm_worker dependency::cmocka)
    add_test(NAME ${name} COMMAND ${program})
endforeach()
