// Counts the device memory that kernels and products read and write. Within one launch a sector counts once
// each way, however many threads touch it; nothing is cached from one launch to the next. With
// FAKE_CUDA_TRAFFIC set, the process prints its total there as it ends.
//
// Kernels are seen through the calls that -fsanitize=thread puts before every access. Only the counting
// plug-in is compiled so, and it has these functions in place of that sanitizer's library.
#include "tests/worker/engine/cuda/harness.h"

#include <bitset>
#include <cstdint>
#include <cstdio>
#include <unordered_map>

namespace {

constexpr uintptr_t SECTOR_BYTES = 32, PAGE_SECTORS = 128, PAGE_BYTES = PAGE_SECTORS * SECTOR_BYTES,
                    RECENT_PAGES = 256;

// What the running launch has read and written.
struct Page {
    uintptr_t number;
    bool on_device;
    std::bitset<PAGE_SECTORS> sectors[2];
};

struct Traffic {
    const char *path = fake::setting("FAKE_CUDA_TRAFFIC", nullptr);
    std::unordered_map<uintptr_t, Page> pages;
    Page *recent[RECENT_PAGES] = {};
    size_t bytes = 0;

    ~Traffic() {
        if (FILE *file = path ? fopen(path, "w") : nullptr) {
            fprintf(file, "%zu\n", bytes);
            fclose(file);
        }
    }
} traffic;

// Each allocation begins a page.
Page &page_at(uintptr_t number) {
    Page *&page = traffic.recent[number % RECENT_PAGES];
    if (!page || page->number != number) {
        page = &traffic.pages[number];
        page->number = number;
        page->on_device = fake::is_device_memory(reinterpret_cast<void *>(number * PAGE_BYTES), 1);
    }
    return *page;
}

} // namespace

void fake::count_access(const void *start, size_t bytes, bool writes) {
    if (!traffic.path)
        return;
    uintptr_t first = reinterpret_cast<uintptr_t>(start);
    for (uintptr_t sector = first / SECTOR_BYTES; sector * SECTOR_BYTES < first + bytes; sector++)
        page_at(sector / PAGE_SECTORS).sectors[writes][sector % PAGE_SECTORS] = true;
}

void fake::count_launch() {
    for (const auto &[number, page] : traffic.pages) {
        traffic.bytes += page.on_device * SECTOR_BYTES * (page.sectors[0].count() + page.sectors[1].count());
        traffic.recent[number % RECENT_PAGES] = nullptr;
    }
    traffic.pages.clear();
}

// clang-format off
#define ACCESS(name, bytes, writes) void name(void *start) { fake::count_access(start, bytes, writes); }
#define ACCESSES_OF(bytes) \
    ACCESS(__tsan_read##bytes, bytes, false) ACCESS(__tsan_unaligned_read##bytes, bytes, false) \
    ACCESS(__tsan_write##bytes, bytes, true) ACCESS(__tsan_unaligned_write##bytes, bytes, true)

extern "C" {
ACCESSES_OF(1) ACCESSES_OF(2) ACCESSES_OF(4) ACCESSES_OF(8) ACCESSES_OF(16)
void __tsan_read_range(void *start, long bytes) { fake::count_access(start, bytes, false); }
void __tsan_write_range(void *start, long bytes) { fake::count_access(start, bytes, true); }
void __tsan_init() {}
void __tsan_func_entry(void *) {}
void __tsan_func_exit(void *) {}
void *__tsan_memcpy(void *to, const void *from, size_t bytes) {
    fake::count_access(from, bytes, false);
    fake::count_access(to, bytes, true);
    return __builtin_memcpy(to, from, bytes);
}
void *__tsan_memset(void *to, int value, size_t bytes) {
    fake::count_access(to, bytes, true);
    return __builtin_memset(to, value, bytes);
}
}
// clang-format on
