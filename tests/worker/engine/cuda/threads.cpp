// Runs a kernel's blocks one after another, with each thread on a stack of its own. A thread runs as far as
// it can, to the next barrier, before any other moves, and blocks alternate between starting from the first
// thread and from the last. So a missing barrier gives a wrong result every time, and not once in a while.
// Some launches take the blocks in reverse, so a result that depends on their order does not repeat.
#include "tests/worker/engine/cuda/harness.h"

#include <cstdio>
#include <cstring>
#include <random>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <ucontext.h>

dim3 threadIdx, blockIdx, gridDim;
float4 shared_pool[fake::MOST_SHARED_BYTES / sizeof(float4)];

namespace {

constexpr size_t STACK_BYTES = 128 << 10;

struct Site {
    const char *file; // null for a thread that has finished
    int line;
};

struct Fiber {
    void *registers[5];
    Site waits_at;
    bool exists;
};

Fiber scheduler, fibers[fake::MOST_THREADS];
const std::function<void()> *kernel_body;
unsigned blocks_run;
char omitted_file[64];
int omitted_line;

// swapcontext makes a system call, and the sanitizers intercept longjmp; the built-in jumps do neither.
[[gnu::noinline, gnu::no_sanitize_address]] void jump_to(Fiber &fiber) {
    __builtin_longjmp(fiber.registers, 1);
}

// A call through this hides that jump_to never returns, on which AddressSanitizer would unpoison the stack.
void (*volatile const opaque_jump_to)(Fiber &) = jump_to;

[[gnu::noinline, gnu::no_sanitize_address]] void switch_fiber(Fiber &from, Fiber &to) {
    if (__builtin_setjmp(from.registers) == 0)
        opaque_jump_to(to);
}

void wait_at(Site site) {
    Fiber &own = fibers[threadIdx.x];
    own.waits_at = site;
    switch_fiber(own, scheduler);
}

void fiber_main() {
    for (;;) {
        (*kernel_body)();
        wait_at({nullptr, 0});
    }
}

[[gnu::noinline]] void enter_new_stack() {
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp =
        mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    // Staggered, or the tops of all the stacks would compete for the same cache lines.
    context.uc_stack.ss_size = STACK_BYTES - threadIdx.x % 256 * 192;
    makecontext(&context, fiber_main, 0);
    setcontext(&context);
}

[[gnu::noinline, gnu::no_sanitize_address]] void start_fiber(Fiber &fiber) {
    fiber.exists = true;
    if (__builtin_setjmp(scheduler.registers) == 0)
        enter_new_stack();
}

// Takes every thread to its next barrier. Returns false once they have all finished.
bool run_phase(unsigned threads, bool backwards) {
    for (unsigned i = 0; i < threads; i++) {
        threadIdx.x = backwards ? threads - 1 - i : i;
        Fiber &fiber = fibers[threadIdx.x];
        if (fiber.exists)
            switch_fiber(scheduler, fiber);
        else
            start_fiber(fiber);
    }
    Site first = fibers[0].waits_at;
    for (unsigned i = 1; i < threads; i++)
        if (fibers[i].waits_at.line != first.line || !fibers[i].waits_at.file != !first.file)
            fake::misuse("a block's threads did not all reach the same barrier");
    return first.file != nullptr;
}

} // namespace

void fake::barrier(const char *file, int line) {
    if (line != omitted_line || !strstr(file, omitted_file))
        wait_at({file, line});
}

int fake::run_grid(const cudaLaunchConfig_t &config, const std::function<void()> &body) {
    if (sscanf(setting("FAKE_CUDA_FAULT", ""), "barrier:%63[^:]:%d", omitted_file, &omitted_line) != 2)
        omitted_line = 0;
    static size_t usable_bytes = sizeof shared_pool;
    ASAN_POISON_MEMORY_REGION(shared_pool, usable_bytes);
    usable_bytes = config.dynamicSmemBytes;
    ASAN_UNPOISON_MEMORY_REGION(shared_pool, usable_bytes);
    kernel_body = &body;
    gridDim = config.gridDim;
    static std::minstd_rand coin; // alternating would give a kernel of an even step the same order each time
    bool last_first = coin() % 2;
    int barriers = 0;
    for (size_t i = 0, count = size_t{gridDim.x} * gridDim.y; i < count; i++) {
        size_t block = last_first ? count - 1 - i : i;
        blockIdx = dim3(block % gridDim.x, block / gridDim.x);
        memset(shared_pool, 0xff, usable_bytes);
        bool backwards = blocks_run++ % 2;
        for (barriers = 0; run_phase(config.blockDim.x, backwards);)
            barriers++;
    }
    return barriers;
}
