// Runs a kernel on the calling thread, a block at a time, with a fiber for each of its threads.
//
// A wave runs alone until the block's next barrier, and the order of blocks, waves and lanes is
// reversed at every launch, so a missing barrier usually changes the result. Shared memory starts
// as garbage and is fenced (fenced.h). A divergent barrier or shuffle ends the process.
#ifndef EMULATOR_BLOCK_H
#define EMULATOR_BLOCK_H

#include "vendor.h"

#include <functional>

namespace emulator {

enum { INVALID_LAUNCH = 9 };

// Of the running fiber.
struct Place {
    vendor_shape shape;
    uint32_t block, thread;
    void *shared;
    uint32_t awaits; // By the block so far.
};
extern Place here;

// Where in the source a thread waits.
struct Site {
    const char *file;
    int line;
};

struct Parcel {
    unsigned char bytes[64];
};

// Returns when the kernel has finished. Launches from several threads take turns. Any host memory
// serves as the device's; GB_EMULATOR_HIDDEN gives the address and size of pages that, as on a real
// device, only kernels can read.
int launch(vendor_shape shape, uint32_t wave, const std::function<void()> &kernel);

void barrier(Site site);

// A lane fills its outbox, and `exchange` then gives those of its whole wave, by lane.
Parcel *outbox();
const Parcel *exchange(Site site);

} // namespace emulator

#endif
