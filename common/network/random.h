// Counter-based random numbers: a value is a pure function of (seed, purpose, stream, counter), so every
// back end draws the same ones, in any order, with no state to save. Stored results depend on these streams.
#ifndef UFM_NETWORK_RANDOM_H
#define UFM_NETWORK_RANDOM_H

#include "common/base/macros.h"

#include <stdint.h>

typedef enum {
    RANDOM_WEIGHTS = 1,
    RANDOM_EPOCH_ORDER,
    RANDOM_DATASET_ORDER,
    RANDOM_SELF_TEST,
    RANDOM_SEARCH
} RandomPurpose;

// Number `counter` of the SplitMix64 sequence that starts from `key`.
HOST_AND_DEVICE static inline uint64_t random_bits(uint64_t key, uint64_t counter) {
    uint64_t x = key + (counter + 1) * 0x9e3779b97f4a7c15u;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9u;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebu;
    return x ^ (x >> 31);
}

HOST_AND_DEVICE static inline uint64_t random_key(uint64_t seed, RandomPurpose purpose, uint64_t stream) {
    return random_bits(random_bits(random_bits(0, seed), (uint64_t)purpose), stream);
}

// Uniform in [-1, 1), in steps of 2^-23.
HOST_AND_DEVICE static inline float random_signed_unit(uint64_t key, uint64_t counter) {
    return (float)(random_bits(key, counter) >> 40) * (1.0f / 8388608.0f) - 1.0f;
}

// A permutation of [0, rows) that can be read at any position: a Feistel network permutes the next power
// of two, and is applied again to whatever falls outside the rows.
enum { ORDER_ROUNDS = 6, ORDER_LEAST_BITS = 6 };

typedef struct {
    uint32_t rows, low_bits, high_bits;
    uint32_t keys[ORDER_ROUNDS];
} RowOrder;

HOST_AND_DEVICE static inline RowOrder row_order(uint64_t key, uint32_t rows) {
    uint32_t bits = ORDER_LEAST_BITS;
    while (((uint64_t)1 << bits) < rows)
        bits++;
    RowOrder order;
    order.rows = rows;
    order.low_bits = bits / 2;
    order.high_bits = bits - bits / 2;
    for (int i = 0; i < ORDER_ROUNDS; i++)
        order.keys[i] = (uint32_t)(random_bits(key, (uint64_t)i) >> 32);
    return order;
}

HOST_AND_DEVICE static inline uint32_t row_order_round(uint32_t half, uint32_t key, uint32_t bits) {
    uint32_t x = (half + key) * 0x9e3779b1u;
    return ((x ^ (x >> 15)) * 0x85ebca6bu) >> (32 - bits);
}

// Permutes [0, 2^(low_bits + high_bits)).
HOST_AND_DEVICE static inline uint32_t row_order_scramble(const RowOrder *order, uint32_t value) {
    uint32_t high = value >> order->low_bits, low = value & ((1u << order->low_bits) - 1);
    for (int i = 0; i < ORDER_ROUNDS; i += 2) {
        high ^= row_order_round(low, order->keys[i], order->high_bits);
        low ^= row_order_round(high, order->keys[i + 1], order->low_bits);
    }
    return high << order->low_bits | low;
}

HOST_AND_DEVICE static inline uint32_t row_order_at(const RowOrder *order, uint32_t position) {
    do
        position = row_order_scramble(order, position);
    while (position >= order->rows);
    return position;
}

#endif
