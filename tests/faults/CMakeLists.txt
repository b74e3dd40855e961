# It is preloaded into launchers too, which have no sanitizer runtime.
add_library(ufmsweep-faults MODULE faults.c)
target_compile_options(ufmsweep-faults PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(ufmsweep-faults PRIVATE -fno-sanitize=all)
target_link_libraries(ufmsweep-faults PRIVATE ${CMAKE_DL_LIBS})

add_executable(raise_version raise_version.c)
target_link_libraries(raise_version PRIVATE ufm_folder)

add_executable(xxh3 xxh3.c)
target_link_libraries(xxh3 PRIVATE dependency::xxhash)
