/* The command line. getopt_long is no help here: it takes any prefix for an option, and the names
 * of training parameters are known only to the core. */
#ifndef GB_ARGUMENTS_H
#define GB_ARGUMENTS_H

#include "command.h"

/* `arguments` follow the subcommand's name and end with NULL. `given` starts as zeros, and is to be
 * destroyed whatever the result. */
GB_MUST_USE gb_status arguments_parse(const command *chosen, char **arguments, settings *given,
                                      gb_error *error);

#endif
