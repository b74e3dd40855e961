// The arrangement of kernels that walk down a matrix: a block takes LANES columns, so that a warp reads
// consecutive values, and its GROUPS warps take turns at the rows.
#ifndef UFM_ENGINE_CUDA_COLUMNS_CUH
#define UFM_ENGINE_CUDA_COLUMNS_CUH

#include "worker/engine/cuda/gpu.cuh"

namespace ufm {

constexpr int LANES = 32, GROUPS = THREADS / LANES;

// A thread loads this many rows before it stores any, to keep enough requests in flight to fill the bus.
constexpr int ROWS_IN_FLIGHT = 8;

static_assert(divide_up<size_t>(MAX_WIDTH, LANES) <= MOST_PARTS, "column kernels do not stride");

inline Grid column_grid(const DevicePack &pack, int columns, size_t shared_bytes) {
    return {pack.spec.member_count, divide_up<size_t>(columns, LANES), shared_bytes};
}

__device__ inline int own_lane() {
    return threadIdx.x % LANES;
}

__device__ inline int own_group() {
    return threadIdx.x / LANES;
}

__device__ inline int own_column() {
    return blockIdx.y * LANES + own_lane();
}

// This thread's column of its member's matrix.
template <class T> struct Column {
    T *top;
    size_t pitch;

    __device__ Column(Tensor tensor, int columns)
        : top(own_array<T>(tensor) + own_column()), pitch(columns) {}

    __device__ T &operator[](int row) const {
        return top[row * pitch];
    }
};

// Calls use(row, load(row)) for this thread's rows of [begin, end).
template <class Load, class Use> __device__ inline void for_own_rows(int begin, int end, Load load, Use use) {
    for (int first = begin + own_group(); first < end; first += GROUPS * ROWS_IN_FLIGHT) {
        decltype(load(0)) loaded[ROWS_IN_FLIGHT] = {};
#pragma unroll
        for (int i = 0; i < ROWS_IN_FLIGHT; i++)
            if (first + i * GROUPS < end)
                loaded[i] = load(first + i * GROUPS);
#pragma unroll
        for (int i = 0; i < ROWS_IN_FLIGHT; i++)
            if (first + i * GROUPS < end)
                use(first + i * GROUPS, loaded[i]);
    }
}

// Shared memory in which the groups add up COUNT sums a column.
template <class T, int COUNT> struct ColumnSums {
    T parts[COUNT][GROUPS][LANES];

    // Every thread calls this, once. One thread of the column then calls store(index, total) for each sum.
    template <class Store> __device__ void add_up(const T (&own)[COUNT], Store store) {
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            parts[i][own_group()][own_lane()] = own[i];
        __syncthreads();
        for (int i = own_group(); i < COUNT; i += GROUPS) {
            T total = 0;
            for (int group = 0; group < GROUPS; group++)
                total += parts[i][group][own_lane()];
            store(i, total);
        }
    }
};

// This thread's column of a hidden layer's output, with the slopes if its activation keeps them.
template <class Stored> struct ActivatedColumn {
    const Linear &layer;
    Column<Stored> values;

    __device__ explicit ActivatedColumn(const Linear &of) : layer(of), values(of.output, of.outputs) {}

    __device__ float &slope(int row) const {
        return Column<float>(layer.slopes, layer.outputs)[row];
    }

    __device__ void activate_into(int row, float sum) const {
        Activated output = activate(layer.activation, sum);
        values[row] = output.value;
        if (layer.slopes.data)
            slope(row) = output.slope;
    }

    __device__ Activated load(int row) const {
        return {values[row], layer.slopes.data ? slope(row) : 0};
    }
};

// What the backward pass loads for one output.
struct Upstream {
    float gradient;
    Activated output;
};

__device__ inline float pull_of(const DevicePack &pack, const Linear &layer) {
    return layer.role == LAYER_FEATURES ? feature_pull(&pack.spec.members[blockIdx.x], layer.rows) : 0;
}

} // namespace ufm

#endif
