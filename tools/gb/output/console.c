#include "output/console.h"

#include "gb_support.h"
#include "output/clock.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { TOPIC_WIDTH = 10, BAR_WIDTH = 12, REDRAW_MILLISECONDS = 100 };

static bool silent, on_terminal, drawn;
static long long began_at, drawn_at;

void console_start(bool quiet) {
    const char *const level = getenv("GB_LOG"), *const terminal = getenv("TERM");
    silent = quiet || (level && strcmp(level, "quiet") == 0);
    on_terminal = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    began_at = drawn_at = clock_milliseconds();
}

void console_insist(void) {
    silent = false;
}

void console_end_progress(void) {
    if (drawn) fputs("\r\033[K", stderr);
    drawn = false;
    began_at = drawn_at = clock_milliseconds();
}

void console_note(const char *topic, const char *format, ...) {
    console_end_progress();
    if (silent) return;
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%-*s%s\n", TOPIC_WIDTH, topic, line);
}

/* A line that wrapped could not be drawn over. */
static int usable_columns(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
}

void console_progress(const char *topic, uint64_t done, uint64_t total, const char *unit) {
    if (silent || !on_terminal) return;
    const long long now = clock_milliseconds();
    if (now - drawn_at < REDRAW_MILLISECONDS) return;
    drawn_at = now;
    drawn = true;

    char line[400];
    if (total == 0 || done == 0) {
        snprintf(line, sizeof line, "%-*s%" PRIu64 " %s", TOPIC_WIDTH, topic, done, unit);
    } else {
        char bar[BAR_WIDTH + 1] = "";
        memset(bar, '#', GB_MIN(done, total) * BAR_WIDTH / total);
        const long long left =
            (long long)((double)(now - began_at) * (double)(total - done) / (double)done + 999) /
            1000;
        snprintf(line, sizeof line, "%-*s[%-*s] %lld:%02lld left, %" PRIu64 "/%" PRIu64 " %s",
                 TOPIC_WIDTH, topic, BAR_WIDTH, bar, left / 60, left % 60, done, total, unit);
    }
    fprintf(stderr, "\r%.*s\033[K", usable_columns(), line);
}
