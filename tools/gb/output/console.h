/* What the command says on standard error while all goes well. */
#ifndef GB_OUTPUT_CONSOLE_H
#define GB_OUTPUT_CONSOLE_H

#include <stdbool.h>
#include <stdint.h>

/* Nothing is said if `quiet` is set, or if GB_LOG is "quiet". */
void console_start(bool quiet);

/* Ends the quiet, for news that the user must have. */
void console_insist(void);

/* One line of the summary. */
__attribute__((format(printf, 2, 3))) void console_note(const char *topic, const char *format, ...);

/* Draws a bar, or only a count if `total` is zero; but only on a terminal, and only once the work
 * has lasted long enough to need it. */
void console_progress(const char *topic, uint64_t done, uint64_t total, const char *unit);

/* Erases the progress line and forgets when its work began. */
void console_end_progress(void);

#endif
