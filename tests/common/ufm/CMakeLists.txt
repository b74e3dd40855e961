add_library(theory_problems STATIC minimise.c problem.c)
target_link_libraries(theory_problems PUBLIC ufm_theory dependency::cmocka)

foreach(unit minimisers networks order theorems values)
    add_executable(test_theory_${unit} test_${unit}.c)
    target_link_libraries(test_theory_${unit} PRIVATE theory_problems)
    add_test(NAME theory.${unit} COMMAND test_theory_${unit})
endforeach()
