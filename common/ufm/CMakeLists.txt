add_library(ufm_theory STATIC
    bounds.c collapse.c comparison.c deep_linear.c linear.c moments.c prediction.c relu_layer.c relu_units.c
    solution.c spectrum.c transform.c)
target_link_libraries(ufm_theory PUBLIC ufm_network PRIVATE dependency::lapacke)
