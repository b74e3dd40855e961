add_library(ufm_results STATIC export.c hdf5.c read.c results.c write.c)
target_link_libraries(ufm_results PUBLIC ufm_base PRIVATE ufm_job dependency::hdf5 dependency::jansson)
