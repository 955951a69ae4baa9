// Stacks to switch between, in a few nanoseconds. The C library's swapcontext makes a system call
// each time, which would make every barrier a hundred times dearer.
#ifndef EMULATOR_FIBER_H
#define EMULATOR_FIBER_H

#include <cstddef>
#include <cstdint>

namespace emulator {

// One that is never prepared stands for the thread's own stack. Stacks last as long as the process.
class Fiber {
public:
    // Does nothing the second time. `entry` never returns. Fails if memory runs out.
    bool prepare(void (*entry)(), uint32_t number);

    // This must be the running fiber.
    void switch_to(Fiber &next);

private:
    static void begin();
    void arrive();

    void *saved_stack_pointer = nullptr;
    void (*body)() = nullptr;
    const void *stack = nullptr;
    size_t stack_bytes = 0;
    void *sanitizer_state = nullptr;
};

} // namespace emulator

#endif
