#include "output/interrupt.h"

#include "gb_support.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* Atomic, because a handler may run on any of a backend's threads. */
static const char *_Atomic doomed_path;
static atomic_bool deferring;
static atomic_int noted_code;

static void leave(int code) {
    const char *const path = doomed_path;
    if (path) unlink(path);
    _exit(code);
}

static void handle(int signal_number) {
    const int code = 128 + signal_number;
    const bool may_wait = deferring && (signal_number == SIGINT || signal_number == SIGTERM);
    if (!may_wait || atomic_exchange(&noted_code, code) != 0) leave(code);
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

void interrupt_removes(const char *path) {
    doomed_path = path;
}

void interrupt_defer(void) {
    deferring = true;
}

void interrupt_resume(void) {
    deferring = false;
    if (noted_code) leave(noted_code);
}

int interrupt_exit_code(void) {
    return noted_code;
}
