// A program that exports these two decides which calls of the runtime fail, and is told of each
// block, stream and event that is made or destroyed.
#ifndef EMULATOR_OBSERVER_H
#define EMULATOR_OBSERVER_H

#include <cstddef>

extern "C" __attribute__((weak, visibility("default"))) bool emulator_fails(bool allocates);
extern "C" __attribute__((weak, visibility("default"))) void emulator_counts(int change,
                                                                             size_t bytes);

namespace emulator {

enum { FAILURE = 999 };

inline bool fails(bool allocates = false) {
    return emulator_fails && emulator_fails(allocates);
}

inline void count(int change, size_t bytes) {
    if (emulator_counts) emulator_counts(change, bytes);
}

} // namespace emulator

#endif
