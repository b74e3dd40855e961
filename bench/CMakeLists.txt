add_executable(step_timer step_timer.c)
target_link_libraries(step_timer PRIVATE ufm_engine)

# Only that the timer runs and answers; no test judges a time.
add_test(NAME bench.step_timer
    COMMAND sh -c "echo 2 | \"$0\" cpu fp32 adamw silu /dev/zero 40 3 2 16 0.01 0.001 5 2 8 8"
        $<TARGET_FILE:step_timer>)
set_tests_properties(bench.step_timer PROPERTIES
    PASS_REGULAR_EXPRESSION "kernels\n[0-9.]+ [0-9.]+ [0-9.e-]+\n$")

if(NOT UFMSWEEP_ENGINE_ONLY)
    add_executable(schedule_replay schedule_replay.c)
    target_link_libraries(schedule_replay PRIVATE ufm_coordinator ufm_worker)
endif()

add_executable(resnet_timer resnet_timer.c)
target_link_libraries(resnet_timer PRIVATE ufm_engine)

if(DEFINED CACHE{UFM_AVX2_FLAGS})
    add_executable(product_timer product_timer.c)
    target_link_libraries(product_timer PRIVATE ufm_engine ufm_cpu_fused)
endif()
