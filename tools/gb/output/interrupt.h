/* Signals that end the process. Each exits with 128 plus its number. */
#ifndef GB_OUTPUT_INTERRUPT_H
#define GB_OUTPUT_INTERRUPT_H

#include <stdbool.h>

void interrupt_install(void);

/* While `defer` holds, the first Ctrl-C or SIGTERM is only noted, so that the work so far can be
 * kept; a second one ends the process, and so does lifting it after the first. Returns its former
 * value. */
bool interrupt_defer(bool defer);

/* What to exit with because of a signal that was noted; zero if none was. */
int interrupt_exit_code(void);

#endif
