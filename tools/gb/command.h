/* A subcommand. Each has a file in commands/ and a place in the list in main.c. */
#ifndef GB_COMMAND_H
#define GB_COMMAND_H

#include "options.h"

typedef struct command {
    const char *name;
    const char *synopsis; /* What follows the name, short of the optional options. */
    const char *summary, *description, *examples;
    int fewest_operands, most_operands;
    option_set options; /* Besides COMMON_OPTIONS. */
    option_set required;
    bool trains; /* Whether any other option is a training parameter. */
    gb_status (*run)(const settings *given, gb_error *error);
} command;

extern const command train_command, cv_command, predict_command, explain_command;
extern const command evaluate_command, inspect_command;
extern const command backends_command, check_command, convert_command;

#endif
