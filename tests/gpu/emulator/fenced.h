// Memory that notices accesses outside it, and that starts as garbage.
//
// It ends within 16 bytes of an inaccessible region, so going further faults at once. Writes to the
// margins on both sides are found by `check`, and under AddressSanitizer reads of them are too.
#ifndef EMULATOR_FENCED_H
#define EMULATOR_FENCED_H

#include <cstdio>
#include <cstdlib>
#include <string>

namespace emulator {

// Reports a kernel's mistake and ends the process.
[[noreturn]] inline void fault(const std::string &mistake) {
    (void)fprintf(stderr, "%s\n", mistake.c_str());
    abort();
}

class Fenced {
public:
    explicit Fenced(size_t capacity);
    Fenced(const Fenced &) = delete;
    Fenced &operator=(const Fenced &) = delete;
    ~Fenced();

    // Becomes `size` bytes of garbage, at most the capacity. This moves `data`.
    void renew(size_t size);
    void check() const;

    // Null if memory ran out.
    char *data() const {
        return begin;
    }
    size_t size() const {
        return bytes;
    }

private:
    char *mapping = nullptr, *begin = nullptr, *fence = nullptr;
    size_t mapped_bytes = 0, bytes = 0;
};

} // namespace emulator

#endif
