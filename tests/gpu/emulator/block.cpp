#include "block.h"

#include "fenced.h"
#include "fiber.h"
#include "observer.h"

#include <cstdlib>
#include <mutex>
#include <sys/mman.h>

namespace emulator {

Place here;

namespace {

enum class Wait { exchange, barrier, end };

struct Stop {
    Wait wait;
    Site site;
};

// The block that is running.
struct Block {
    Fiber scheduler;
    Fiber fibers[GPU_MOST_THREADS];
    const std::function<void()> *kernel;
    uint32_t wave;
    bool backwards;
    uint32_t stopped; // The lanes of this wave that have reached `stop`.
    Stop stop;
    // A lane may fill its next parcel while slower ones still read its last.
    Parcel parcels[2][GPU_MOST_WAVE];
    uint32_t exchanges;
} block;

uint32_t in_turn(uint32_t turn, uint32_t count) {
    return block.backwards ? count - 1 - turn : turn;
}

[[noreturn]] void report_divergence(Site a, Site b) {
    const auto text = [](Site site) { return site.file + (":" + std::to_string(site.line)); };
    fault("threads diverge: one is at " + text(a) + " and another at " + text(b));
}

void require_same(Stop a, Stop b) {
    if (a.wait != b.wait || a.site.line != b.site.line) report_divergence(a.site, b.site);
}

// Passes on to the wave's next lane. After the last, a finished exchange resumes the first.
void stop_at(Stop stop) {
    if (block.stopped == 0) block.stop = stop;
    require_same(block.stop, stop);
    Fiber &self = block.fibers[here.thread];
    if (++block.stopped == block.wave) {
        block.stopped = 0;
        if (stop.wait != Wait::exchange) return self.switch_to(block.scheduler);
        block.exchanges++;
    }
    here.thread = (here.thread & -block.wave) + in_turn(block.stopped, block.wave);
    self.switch_to(block.fibers[here.thread]);
}

[[noreturn]] void serve() {
    for (;;) {
        (*block.kernel)();
        stop_at({Wait::end, {"the end of the kernel", 0}});
    }
}

void run_block() {
    const uint32_t waves = here.shape.threads / block.wave;
    here.awaits = 0;
    Stop first = {};
    do {
        for (uint32_t turn = 0; turn < waves; turn++) {
            here.thread = in_turn(turn, waves) * block.wave + in_turn(0, block.wave);
            block.scheduler.switch_to(block.fibers[here.thread]);
            if (turn == 0) first = block.stop;
            require_same(first, block.stop);
        }
    } while (first.wait != Wait::end);
    if (here.shape.eager && here.awaits != here.shape.threads)
        fault("each thread of an eager kernel must call gpu_await once");
}

bool is_valid(vendor_shape shape) {
    return shape.blocks > 0 && shape.threads > 0 && shape.threads <= GPU_MOST_THREADS &&
           shape.threads % GPU_MOST_WAVE == 0 && shape.shared_bytes <= GPU_SHARED_BYTES &&
           uint64_t{shape.blocks} * shape.threads <= UINT32_MAX;
}

void protect_hidden(int protection) {
    const char *const text = getenv("GB_EMULATOR_HIDDEN");
    void *pages;
    size_t bytes;
    if (text && (sscanf(text, "%p %zu", &pages, &bytes) != 2 || mprotect(pages, bytes, protection)))
        fault("GB_EMULATOR_HIDDEN must be the address and the size of some pages");
}

} // namespace

int launch(vendor_shape shape, uint32_t wave, const std::function<void()> &kernel) {
    if (!is_valid(shape)) return INVALID_LAUNCH;
    if (fails()) return FAILURE;
    static std::mutex turn;
    const std::lock_guard<std::mutex> lock(turn);
    static Fenced shared(GPU_SHARED_BYTES);
    if (!shared.data()) return VENDOR_OUT_OF_MEMORY;
    for (uint32_t thread = 0; thread < shape.threads; thread++)
        if (!block.fibers[thread].prepare(serve, thread)) return VENDOR_OUT_OF_MEMORY;

    block.kernel = &kernel;
    block.wave = wave;
    block.backwards = !block.backwards;
    here.shape = shape;
    protect_hidden(PROT_READ);
    for (uint32_t index = 0; index < shape.blocks; index++) {
        shared.renew(shape.shared_bytes);
        here.shared = shared.data();
        here.block = in_turn(index, shape.blocks);
        run_block();
        shared.check();
    }
    protect_hidden(PROT_NONE);
    return 0;
}

void barrier(Site site) {
    stop_at({Wait::barrier, site});
}

Parcel *outbox() {
    return &block.parcels[block.exchanges % 2][here.thread & (block.wave - 1)];
}

const Parcel *exchange(Site site) {
    const Parcel *const parcels = block.parcels[block.exchanges % 2];
    stop_at({Wait::exchange, site});
    return parcels;
}

} // namespace emulator
