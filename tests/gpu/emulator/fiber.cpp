#include "fiber.h"

#include <sys/mman.h>

// Present when the process runs under AddressSanitizer, which has to know the stack in use.
extern "C" __attribute__((weak, visibility("default"))) void
__sanitizer_start_switch_fiber(void **state, const void *stack, size_t bytes);
extern "C" __attribute__((weak, visibility("default"))) void
__sanitizer_finish_switch_fiber(void *state, const void **old_stack, size_t *old_bytes);

// Swaps the registers that the x86-64 calling convention preserves.
extern "C" void emulator_switch_stacks(void **save, void *load);
asm(R"(
    .pushsection .text
    .hidden emulator_switch_stacks
    .globl emulator_switch_stacks
emulator_switch_stacks:
    .irp register, rbp, rbx, r12, r13, r14, r15
    push %\register
    .endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    .irp register, r15, r14, r13, r12, rbx, rbp
    pop %\register
    .endr
    ret
    .popsection
)");

namespace emulator {

namespace {

constexpr size_t page_bytes = 4096, mapped_bytes = 128 << 10;
constexpr int saved_registers = 6;

Fiber *leaving, *entering;

} // namespace

bool Fiber::prepare(void (*entry)(), uint32_t number) {
    if (body) return true;
    void *const mapped =
        mmap(nullptr, mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED || mprotect(mapped, page_bytes, PROT_NONE) != 0) return false;
    body = entry;
    stack = mapped;
    stack_bytes = mapped_bytes;

    // Stacks begin at different offsets, or their tops would all share a few sets of the cache.
    char *const top = static_cast<char *>(mapped) + mapped_bytes - number % 64 * 448;
    void **const return_address = reinterpret_cast<void **>(top) - 2;
    *return_address = reinterpret_cast<void *>(begin);
    saved_stack_pointer = return_address - saved_registers;
    return true;
}

void Fiber::switch_to(Fiber &next) {
    leaving = this;
    entering = &next;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&sanitizer_state, next.stack, next.stack_bytes);
    emulator_switch_stacks(&saved_stack_pointer, next.saved_stack_pointer);
    arrive();
}

void Fiber::begin() {
    entering->arrive();
    entering->body();
}

void Fiber::arrive() {
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(sanitizer_state, &leaving->stack, &leaving->stack_bytes);
}

} // namespace emulator
