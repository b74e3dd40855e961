add_library(ufm_sweep STATIC axis.c datasets.c node.c override.c paths.c range.c read.c search.c slurm.c tree.c write.c)
target_link_libraries(ufm_sweep PUBLIC ufm_job PRIVATE dependency::yaml)
