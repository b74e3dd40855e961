// Tests of what the fused path promises beyond the engine's conformance cases. Each runs on every kernel set.
#ifndef UFM_TESTS_WORKER_ENGINE_CPU_SUITE_H
#define UFM_TESTS_WORKER_ENGINE_CPU_SUITE_H

#include "worker/engine/cpu/fused/kernels.h"
#include "worker/engine/path.h"

extern const Kernels emulated_avx512_kernels;
extern const Pairs emulated_pairs;

// The fused path, taking its table of kernels as the backend.
extern const Path path_over_kernels;

// test_kernels.c
Status test_products_are_single_chains(const Kernels *kernels, Error *error);
Status test_heads_are_single_chains(const Kernels *kernels, Error *error);
Status test_shuffle_is_the_row_order(const Kernels *kernels, Error *error);

// test_bf16.c
Status test_race_refuses_other_bits(Error *error);

// test_training.c
Status test_skipping_changes_no_bit(const Kernels *kernels, Error *error);
Status test_threads_change_no_bit(const Kernels *kernels, Error *error);
Status test_bits_are_those_of_avx2(const Kernels *kernels, Error *error);
Status test_muon_has_the_same_bits_everywhere(const Kernels *kernels, Error *error);
Status test_dead_unit_hides_no_infinity(const Kernels *kernels, Error *error);
Status test_relu_hides_no_nan(const Kernels *kernels, Error *error);

#endif
