#include "base/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int most_verbose = GB_LOG_NOTICE;

static void read_level(void) {
    const char *const name = getenv("GB_LOG");
    if (!name || !*name) return;
    if (strcmp(name, "quiet") == 0)
        most_verbose = 0;
    else if (strcmp(name, "info") == 0)
        most_verbose = GB_LOG_INFO;
    else if (strcmp(name, "debug") == 0)
        most_verbose = GB_LOG_DEBUG;
    else
        fprintf(stderr, "libgb: GB_LOG is '%s'; it takes quiet, info or debug\n", name);
}

void gb_say(gb_log_level level, const char *format, ...) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_level);
    if ((int)level > most_verbose) return;

    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "libgb: %s\n", line);
}
