add_executable(print_dataset print_dataset.c)
target_link_libraries(print_dataset PRIVATE ufm_data)

foreach(unit number table)
    add_executable(test_data_${unit} test_${unit}.c)
    target_link_libraries(test_data_${unit} PRIVATE ufm_data dependency::cmocka)
    add_test(NAME data.${unit} COMMAND test_data_${unit})
endforeach()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME data.files COMMAND ${Python3_EXECUTABLE} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(data.files PROPERTIES ENVIRONMENT PRINT_DATASET=$<TARGET_FILE:print_dataset>)
