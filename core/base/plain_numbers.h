/* Reading, writing and rounding numbers in the standard way, whatever the host process has set. */
#ifndef GB_BASE_PLAIN_NUMBERS_H
#define GB_BASE_PLAIN_NUMBERS_H

#include <fenv.h>
#include <locale.h>

typedef struct gb_host_numbers {
    locale_t locale;
    fenv_t arithmetic;
} gb_host_numbers;

/* Affects only the calling thread, until it passes the result to gb_plain_numbers_leave. */
static inline gb_host_numbers gb_plain_numbers_enter(void) {
    /* glibc answers a request for the C locale with its built-in one, so this cannot fail. */
    gb_host_numbers host = {uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0))};
    fegetenv(&host.arithmetic);
    fesetenv(FE_DFL_ENV);
    return host;
}

static inline void gb_plain_numbers_leave(gb_host_numbers host) {
    fesetenv(&host.arithmetic);
    freelocale(uselocale(host.locale));
}

#endif
