add_library(ufm_job STATIC architecture.c convergence.c cost.c curve.c hash.c holdout.c identity.c inputs.c manifest.c
            settings.c settings_table.c)
target_link_libraries(ufm_job PUBLIC ufm_data ufm_network ufm_theory PRIVATE dependency::xxhash)
