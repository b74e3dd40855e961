# Each test_NAME.py drives the built program as a user would, and is the CTest test program.NAME.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
    get_filename_component(name ${script} NAME_WE)
    string(REPLACE test_ program. name ${name})
    add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} -m pytest -q -rs -p no:cacheprovider ${script})
    set_tests_properties(${name} PROPERTIES
        ENVIRONMENT UFMSWEEP_BUILD=${PROJECT_BINARY_DIR} SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()

# The longest start first, so that none runs alone at the end.
set_tests_properties(program.right_defaults program.python_regressor program.tune program.gpu_workers PROPERTIES COST 100)

# The program as -DUFMSWEEP_MPI=OFF makes it, at the cost of one more link: these two files take the place of their
# counterparts in the libraries.
add_executable(ufmsweep-one-machine $<TARGET_OBJECTS:ufmsweep> ${PROJECT_SOURCE_DIR}/common/message/ranks_alone.c
    ${PROJECT_SOURCE_DIR}/common/results/write_together_absent.c)
target_link_libraries(ufmsweep-one-machine PRIVATE $<TARGET_PROPERTY:ufmsweep,LINK_LIBRARIES>)
add_dependencies(ufmsweep-one-machine ufmsweep)
