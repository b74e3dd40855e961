add_library(ufm_results STATIC derive.c export.c fuller.c hdf5.c read.c results.c write.c)
target_link_libraries(ufm_results PUBLIC ufm_folder PRIVATE ufm_message ufm_version dependency::hdf5 dependency::jansson)

if(UFMSWEEP_MPI)
    target_sources(ufm_results PRIVATE write_together.c)
else()
    target_sources(ufm_results PRIVATE write_together_absent.c)
endif()
