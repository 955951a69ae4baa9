/* Signals that end the process. Each exits with 128 plus its number and leaves no staging file. */
#ifndef GB_OUTPUT_INTERRUPT_H
#define GB_OUTPUT_INTERRUPT_H

#include <stdbool.h>

void interrupt_install(void);

/* Names the file to remove on the way out, or none with NULL. The text is borrowed. */
void interrupt_removes(const char *path);

/* From now on the first Ctrl-C or SIGTERM is only noted, so that the work so far can be kept. A
 * second one ends the process. */
void interrupt_defer(void);

/* Ends the deferral, and the process too if a signal was noted. */
void interrupt_resume(void);

/* What to exit with because of a signal that was noted; zero if none was. */
int interrupt_exit_code(void);

#endif
