#ifndef GB_HELP_H
#define GB_HELP_H

#include "command.h"

#include <stdio.h>

/* `commands` ends with NULL. */
void help_overview(FILE *stream, const command *const *commands);

void help_command(const command *chosen);

#endif
