#include "output/interrupt.h"

#include "gb_support.h"
#include "output/clock.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* Atomic, because a handler may run on any of a backend's threads. */
static atomic_bool deferring;
static atomic_int noted_code;
static atomic_llong noted_at;

/* One request may arrive twice, from a parent and through the process group, so a signal counts as
 * a second one only after a while. */
static void handle(int signal_number) {
    enum { ECHO_MILLISECONDS = 250 };
    const int code = 128 + signal_number;
    if (!deferring || (signal_number != SIGINT && signal_number != SIGTERM)) _exit(code);

    const long long now = clock_milliseconds();
    long long first = 0;
    if (!atomic_compare_exchange_strong(&noted_at, &first, now) && now - first > ECHO_MILLISECONDS)
        _exit(code);
    noted_code = code;
}

void interrupt_install(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    const struct sigaction action = {.sa_handler = handle};
    for (size_t i = 0; i < GB_COUNT_OF(signals); i++) {
        struct sigaction inherited; /* What nohup or a shell set to be ignored stays ignored. */
        if (sigaction(signals[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    }
    signal(SIGXFSZ, SIG_IGN); /* The write fails instead, and is reported. */
}

bool interrupt_defer(bool defer) {
    const bool before = atomic_exchange(&deferring, defer);
    if (!defer && noted_code) _exit(noted_code);
    return before;
}

int interrupt_exit_code(void) {
    return noted_code;
}
