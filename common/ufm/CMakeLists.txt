add_library(ufm_theory STATIC
    bounds.c collapse.c comparison.c linear.c prediction.c solution.c spectrum.c transform.c)
target_link_libraries(ufm_theory PUBLIC ufm_network PRIVATE dependency::lapacke)
