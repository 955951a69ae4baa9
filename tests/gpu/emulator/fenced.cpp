#include "fenced.h"

#include "gb_support.h"

#include <algorithm>
#include <sys/mman.h>

extern "C" __attribute__((weak, visibility("default"))) void
__asan_poison_memory_region(const volatile void *memory, size_t bytes);
extern "C" __attribute__((weak, visibility("default"))) void
__asan_unpoison_memory_region(const volatile void *memory, size_t bytes);

namespace emulator {

namespace {

constexpr size_t alignment = 16, margin_bytes = 256, fence_bytes = 1 << 20, page_bytes = 4096;

// A NaN as a float or a double, and out of range as an index, but not the -1 that marks things.
constexpr uint32_t garbage = 0xfff5a5a5;
constexpr char margin = 0x5c;

void forbid(const char *begin, const char *end) {
    if (__asan_poison_memory_region) __asan_poison_memory_region(begin, end - begin);
}

void allow(const char *begin, const char *end) {
    if (__asan_unpoison_memory_region) __asan_unpoison_memory_region(begin, end - begin);
}

bool is_intact(const char *begin, const char *end) {
    allow(begin, end);
    const bool intact = std::count(begin, end, margin) == end - begin;
    forbid(begin, end);
    return intact;
}

} // namespace

Fenced::Fenced(size_t capacity) {
    const size_t usable = GB_ROUND_UP(margin_bytes + capacity, page_bytes);
    mapped_bytes = usable + 2 * fence_bytes;
    void *const mapped = mmap(nullptr, mapped_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return;
    mapping = static_cast<char *>(mapped);
    fence = mapping + fence_bytes + usable;
    if (mprotect(fence - usable, usable, PROT_READ | PROT_WRITE) == 0) renew(capacity);
}

Fenced::~Fenced() {
    if (begin) allow(mapping + fence_bytes, fence);
    if (mapping) munmap(mapping, mapped_bytes);
}

void Fenced::renew(size_t size) {
    bytes = size;
    begin = fence - GB_ROUND_UP(size, alignment);
    allow(begin - margin_bytes, fence);
    std::fill(reinterpret_cast<uint32_t *>(begin), reinterpret_cast<uint32_t *>(fence), garbage);
    std::fill(begin - margin_bytes, begin, margin);
    std::fill(begin + bytes, fence, margin);
    forbid(mapping + fence_bytes, begin);
    forbid(begin + bytes, fence);
}

void Fenced::check() const {
    if (!is_intact(begin - margin_bytes, begin) || !is_intact(begin + bytes, fence))
        fault("a write went outside a block of " + std::to_string(bytes) + " bytes");
}

} // namespace emulator
