// The emulator is only worth its time if it catches the mistakes that it claims to.
#include "dialect.h"

#include <array>
#include <cmath>
#include <gtest/gtest.h>

namespace {

constexpr uint32_t threads = 2 * GPU_WAVE;
using Results = std::array<uint32_t, threads>;

int launch(const std::function<void()> &kernel, uint32_t shared_bytes = sizeof(Results)) {
    return emulator::launch({1, threads, shared_bytes, false}, GPU_WAVE, kernel);
}

volatile uint32_t *shared() {
    return static_cast<volatile uint32_t *>(gpu_shared());
}

Results read_mirrored(bool with_barrier) {
    Results seen = {};
    launch([&] {
        shared()[gpu_thread()] = gpu_thread();
        if (with_barrier) gpu_barrier();
        seen[gpu_thread()] = shared()[threads - 1 - gpu_thread()];
    });
    return seen;
}

TEST(Emulator, ShufflesAndBallotsStayInTheirWave) {
    launch([] {
        const uint32_t thread = gpu_thread(), lane = thread % GPU_WAVE;
        EXPECT_EQ(gpu_shuffle(thread, lane ^ 1), thread ^ 1);
        EXPECT_EQ(gpu_ballot(thread == GPU_WAVE - 1),
                  thread < GPU_WAVE ? uint64_t{1} << (GPU_WAVE - 1) : 0);
    });
}

TEST(Emulator, AMissingBarrierShows) {
    const Results right = read_mirrored(true);
    EXPECT_EQ(right.front(), threads - 1);
    EXPECT_EQ(right.back(), 0);
    EXPECT_NE(read_mirrored(false), right);
}

TEST(Emulator, SharedMemoryStartsAsGarbage) {
    launch([] { shared()[gpu_thread()] = 0; });
    launch([] { EXPECT_TRUE(std::isnan(static_cast<float *>(gpu_shared())[gpu_thread()])); });
}

TEST(Emulator, RefusesMoreSharedMemoryThanAmdHas) {
    EXPECT_EQ(launch([] {}, GPU_SHARED_BYTES), 0);
    EXPECT_EQ(launch([] {}, GPU_SHARED_BYTES + 1), emulator::INVALID_LAUNCH);
}

TEST(EmulatorDeathTest, CatchesAccessesOutsideSharedMemory) {
    EXPECT_DEATH(launch([] { shared()[0] = shared()[threads]; }), "");
    EXPECT_DEATH(launch([] { shared()[-1] = 0; }), "outside|AddressSanitizer");
}

// Makes an access at `offset` in ten bytes of the device's memory.
void write_global(ptrdiff_t offset) {
    void *previous, *memory;
    vendor_enter(0, &previous);
    ASSERT_EQ(vendor_allocate(10, &memory), 0);
    launch([&] { static_cast<char *>(memory)[offset] = 1; });
    vendor_release(memory);
    vendor_leave(previous);
}

TEST(EmulatorDeathTest, CatchesAccessesOutsideGlobalMemory) {
    write_global(9);
    EXPECT_DEATH(write_global(10), "outside|AddressSanitizer");
    EXPECT_DEATH(write_global(-1), "outside|AddressSanitizer");
    EXPECT_DEATH(write_global(5000), "");
}

TEST(EmulatorDeathTest, CatchesDivergence) {
    const auto one_wave_waits = [] {
        if (gpu_thread() < GPU_WAVE) gpu_barrier();
    };
    const auto some_lanes_vote = [] {
        if (gpu_thread() % 2) gpu_ballot(true);
    };
    EXPECT_DEATH(launch(one_wave_waits), "diverge");
    EXPECT_DEATH(launch(some_lanes_vote), "diverge");
}

} // namespace
