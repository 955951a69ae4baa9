/* Reading, writing and rounding numbers in the standard way, whatever the host process has set. */
#ifndef GB_FORMATS_PLAIN_NUMBERS_H
#define GB_FORMATS_PLAIN_NUMBERS_H

#include "gb_float_mode.h"

#include <locale.h>

typedef struct gb_host_numbers {
    locale_t locale;
    gb_float_mode mode;
} gb_host_numbers;

/* Affects only the calling thread, until it passes the result to gb_plain_numbers_leave. */
static inline gb_host_numbers gb_plain_numbers_enter(void) {
    /* glibc answers a request for the C locale with its built-in one, so this cannot fail. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return (gb_host_numbers){uselocale(plain), gb_float_mode_enter()};
}

static inline void gb_plain_numbers_leave(gb_host_numbers host) {
    gb_float_mode_leave(host.mode);
    freelocale(uselocale(host.locale));
}

#endif
