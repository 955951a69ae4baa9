/* Puts a thread's floating-point unit in IEEE 754's default mode for a while. Any library in the
 * process may have turned on flush-to-zero or another rounding, which would change our results. */
#ifndef GB_FLOAT_MODE_H
#define GB_FLOAT_MODE_H

#include <stdint.h>

typedef uint64_t gb_float_mode;

#if defined(__x86_64__)

#define GB_FLOAT_MODE_DEFAULT 0x1f80

/* Without the six sticky exception flags, which are not part of the mode. */
static inline gb_float_mode gb_float_mode_get(void) {
    uint32_t control;
    __asm__ volatile("stmxcsr %0" : "=m"(control));
    return control & ~63U;
}

static inline void gb_float_mode_set(gb_float_mode mode) {
    const uint32_t control = (uint32_t)mode;
    __asm__ volatile("ldmxcsr %0" : : "m"(control) : "memory");
}

#elif defined(__aarch64__)

#define GB_FLOAT_MODE_DEFAULT 0

static inline gb_float_mode gb_float_mode_get(void) {
    gb_float_mode control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return control;
}

static inline void gb_float_mode_set(gb_float_mode mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

#else
#error "libgb supports x86-64 and AArch64"
#endif

/* Returns the mode to pass to gb_float_mode_leave. */
static inline gb_float_mode gb_float_mode_enter(void) {
    const gb_float_mode found = gb_float_mode_get();
    if (found != GB_FLOAT_MODE_DEFAULT) gb_float_mode_set(GB_FLOAT_MODE_DEFAULT);
    return found;
}

static inline void gb_float_mode_leave(gb_float_mode found) {
    if (found != GB_FLOAT_MODE_DEFAULT) gb_float_mode_set(found);
}

#endif
