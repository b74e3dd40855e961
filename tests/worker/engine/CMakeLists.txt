add_library(ufm_conformance STATIC accuracy.c conformance.c consistency.c problem.c pytorch_cases.c reference.c)
target_link_libraries(ufm_conformance PUBLIC ufm_engine)

add_executable(engine_conformance conformance_main.c)
target_link_libraries(engine_conformance PRIVATE ufm_conformance)
foreach(path plain avx2 avx512 neon self-test)
    add_test(NAME engine.cpu.${path} COMMAND engine_conformance cpu ${path})
endforeach()
add_test(NAME engine.cpu.neon-emulated COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/arm.sh ${PROJECT_SOURCE_DIR}
    ${CMAKE_CURRENT_BINARY_DIR}/arm $<TARGET_FILE:engine_conformance>)
set_tests_properties(engine.cpu.avx2 engine.cpu.avx512 engine.cpu.neon engine.cpu.neon-emulated
    PROPERTIES SKIP_RETURN_CODE 77)

foreach(name device functions random)
    add_executable(engine_test_${name} test_${name}.c)
    target_link_libraries(engine_test_${name} PRIVATE ufm_conformance)
    add_test(NAME engine.${name} COMMAND engine_test_${name})
endforeach()

add_library(stale_plugin MODULE stale_plugin.c)
add_dependencies(engine_test_device stale_plugin)
target_compile_definitions(engine_test_device PRIVATE "STALE_PLUGIN=\"$<TARGET_FILE:stale_plugin>\"")

add_library(ufm_resnet_cases STATIC resnet/cases.c)
target_link_libraries(ufm_resnet_cases PUBLIC ufm_engine)
add_executable(resnet_dump resnet/dump.c)
target_link_libraries(resnet_dump PRIVATE ufm_resnet_cases)
add_executable(engine_test_resnet resnet/test_resnet.c)
target_link_libraries(engine_test_resnet PRIVATE ufm_resnet_cases)
add_test(NAME engine.cpu.resnet COMMAND engine_test_resnet cpu)
