// The runtime calls of gpu/vendor.h, for one device that finishes everything before it returns.
// GB_EMULATOR_MEMORY, read at each allocation, sets the bytes of memory that the device has.
// GB_EMULATOR_DOWNLOADS names a file that gains a line with the size of each copy to the host.
#include "block.h"
#include "fenced.h"
#include "observer.h"

#include <cstdlib>
#include <fstream>
#include <map>
#include <memory>
#include <mutex>

struct vendor_stream {};
struct vendor_event {};

namespace {

using emulator::fails;
using emulator::FAILURE;
using emulator::fault;
using emulator::Fenced;

constexpr int32_t dlpack_extension_device = 12, processors = 6;

thread_local int entries;

void require_current() {
    if (entries == 0) fault("the runtime was called with no current device");
}

class Heap {
public:
    int allocate(size_t bytes, size_t capacity, void **memory) {
        require_current();
        const std::lock_guard<std::mutex> lock(mutex);
        if (fails(true)) return VENDOR_OUT_OF_MEMORY;
        if (bytes > capacity - GB_MIN(used, capacity)) return VENDOR_OUT_OF_MEMORY;
        auto block = std::make_unique<Fenced>(bytes);
        if (!block->data()) return VENDOR_OUT_OF_MEMORY;
        *memory = block->data();
        blocks[*memory] = std::move(block);
        used += bytes;
        emulator::count(1, bytes);
        return 0;
    }

    int release(void *memory) {
        require_current();
        const std::lock_guard<std::mutex> lock(mutex);
        const auto found = blocks.find(memory);
        if (found == blocks.end()) fault("memory was released twice, or as the wrong kind");
        found->second->check();
        used -= found->second->size();
        emulator::count(-1, found->second->size());
        blocks.erase(found);
        return 0;
    }

    bool holds(const void *memory, size_t bytes) {
        require_current();
        const std::lock_guard<std::mutex> lock(mutex);
        auto found = blocks.upper_bound(memory);
        const Fenced *const block = found == blocks.begin() ? nullptr : (--found)->second.get();
        return block && static_cast<const char *>(memory) + bytes <= block->data() + block->size();
    }

    void require_holds(const void *memory, size_t bytes) {
        if (!holds(memory, bytes))
            fault("a transfer of " + std::to_string(bytes) + " bytes goes outside device memory");
    }

    size_t left_of(size_t capacity) {
        const std::lock_guard<std::mutex> lock(mutex);
        return capacity - GB_MIN(used, capacity);
    }

private:
    std::mutex mutex;
    std::map<const void *, std::unique_ptr<Fenced>> blocks;
    size_t used = 0;
};

Heap device_heap, pinned_heap;

size_t device_capacity() {
    const char *const text = getenv("GB_EMULATOR_MEMORY");
    return text ? strtoull(text, nullptr, 10) : size_t{16} << 30;
}

template <typename Object> int create(Object **object) {
    require_current();
    if (fails()) return FAILURE;
    *object = new Object;
    emulator::count(1, 0);
    return 0;
}

template <typename Object> int destroy(Object *object) {
    require_current();
    delete object;
    emulator::count(-1, 0);
    return 0;
}

} // namespace

void vendor_declare(gb_plugin *plugin) {
    plugin->space = dlpack_extension_device;
    plugin->fewest_listed = 1; // So that small tables take both ways.
}

gb_status vendor_count(int32_t *count, gb_error *) {
    const char *const text = getenv("EMULATED_DEVICES"); // They share one heap.
    *count = text ? static_cast<int32_t>(strtol(text, nullptr, 10)) : 1;
    return GB_OK;
}

gb_status vendor_describe(int32_t, gb_device_info *info, gb_error *) {
    (void)snprintf(info->name, sizeof info->name, "Emulated GPU");
    info->memory_bytes = device_capacity();
    return GB_OK;
}

const char *vendor_explain(int failure) {
    if (failure == FAILURE) return "the test made it fail";
    return failure == VENDOR_OUT_OF_MEMORY ? "out of memory" : "invalid launch";
}

int vendor_enter(int32_t, void **previous) {
    *previous = nullptr;
    entries++;
    return 0;
}

void vendor_leave(void *) {
    entries--;
}

int vendor_processors(int32_t, int32_t *count) {
    *count = processors;
    return 0;
}

int vendor_free_bytes(size_t *bytes) {
    *bytes = device_heap.left_of(device_capacity());
    return 0;
}

int vendor_allocate(size_t bytes, void **memory) {
    return device_heap.allocate(bytes, device_capacity(), memory);
}

int vendor_release(void *memory) {
    return device_heap.release(memory);
}

int vendor_allocate_pinned(size_t bytes, void **memory) {
    return pinned_heap.allocate(bytes, PTRDIFF_MAX, memory);
}

int vendor_release_pinned(void *memory) {
    return pinned_heap.release(memory);
}

int vendor_stream_create(vendor_stream **stream) {
    return create(stream);
}

int vendor_stream_destroy(vendor_stream *stream) {
    return destroy(stream);
}

int vendor_stream_wait(vendor_stream *) {
    require_current();
    return fails() ? FAILURE : 0;
}

int vendor_upload(vendor_stream *, void *target, const void *source, size_t bytes) {
    device_heap.require_holds(target, bytes);
    if (fails()) return FAILURE;
    memcpy(target, source, bytes);
    return 0;
}

int vendor_download(vendor_stream *, void *target, const void *source, size_t bytes) {
    device_heap.require_holds(source, bytes);
    if (fails()) return FAILURE;
    if (const char *const path = getenv("GB_EMULATOR_DOWNLOADS"))
        std::ofstream(path, std::ios::app) << bytes << '\n';
    memcpy(target, source, bytes);
    return 0;
}

// The results for a matrix on the device are in the caller's memory, which may be anywhere.
int vendor_clear(vendor_stream *, void *target, size_t bytes) {
    if (device_heap.holds(target, 0)) device_heap.require_holds(target, bytes);
    if (fails()) return FAILURE;
    memset(target, 0, bytes);
    return 0;
}

int vendor_event_create(vendor_event **event) {
    return create(event);
}

int vendor_event_destroy(vendor_event *event) {
    return destroy(event);
}

int vendor_event_record(vendor_stream *stream, vendor_event *) {
    return vendor_stream_wait(stream);
}

int vendor_event_wait(vendor_event *) {
    return vendor_stream_wait(nullptr);
}
