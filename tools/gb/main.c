#include "arguments.h"
#include "gb_support.h"
#include "help.h"
#include "output/console.h"
#include "output/interrupt.h"
#include "workers.h"
#include "workers/team.h"

#include <errno.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

static const command *const commands[] = {
    &train_command,   &cv_command,      &predict_command,  &explain_command, &evaluate_command,
    &inspect_command, &convert_command, &backends_command, &check_command,   NULL};

static const command *find_command(const char *name) {
    for (const command *const *each = commands; *each; each++)
        if (strcmp(name, (*each)->name) == 0) return *each;
    return NULL;
}

/* Every worker has the same cause of a failure, and the first tells it. */
static int execute(const command *chosen, const settings *given) {
    gb_error error;
    console_start(given->quiet || given->team.rank > 0);
    if (gb_team_conclude(&given->team, chosen->run(given, &error), &error) == GB_OK)
        return EXIT_SUCCESS;
    console_end_progress();
    fflush(stdout);
    if (given->team.rank == 0) fprintf(stderr, "gb: %s\n", error.message);
    return EXIT_FAILURE;
}

/* A worker joins even if its command line is wrong, because the others are waiting for it. */
static int run(const command *chosen, char **arguments) {
    settings given = {.team = {.size = sizeof given.team, .count = 1}};
    gb_error error;
    const gb_status parsed = arguments_parse(chosen, arguments, &given, &error);
    if (chosen->trains) workers_join(&given);
    const bool tells = given.team.rank == 0;
    int code = EXIT_SUCCESS;
    if (gb_team_agree(&given.team, parsed, &error) != GB_OK) {
        if (tells) fprintf(stderr, "gb: %s\nSee 'gb %s --help'.\n", error.message, chosen->name);
        code = EXIT_USAGE;
    } else if (!given.help) {
        code = execute(chosen, &given);
    } else if (tells) {
        help_command(chosen);
    }
    workers_leave();
    settings_destroy(&given);
    return code;
}

static int dispatch(char **arguments) {
    const bool wants_help =
        arguments[0] &&
        span_is_among(span_of(arguments[0]), (const char *const[]){"help", "--help", "-h", NULL});
    const char *const name = arguments[wants_help];
    if (!name) {
        help_overview(wants_help ? stdout : stderr, commands);
        return wants_help ? EXIT_SUCCESS : EXIT_USAGE;
    }
    if (strcmp(name, "--version") == 0) {
        printf("gb %s\n", gb_version());
        return EXIT_SUCCESS;
    }
    const command *const chosen = find_command(name);
    if (!chosen) {
        fprintf(stderr, "gb: unknown command '%s'\nSee 'gb --help'.\n", EXCERPT(name));
        return EXIT_USAGE;
    }
    if (!wants_help) return run(chosen, arguments + 1);
    help_command(chosen);
    return EXIT_SUCCESS;
}

int main(int count, char **arguments) {
    interrupt_install();
    const int code = dispatch(arguments + (count > 0));
    if (code == EXIT_SUCCESS && (fflush(stdout) != 0 || ferror(stdout))) {
        fprintf(stderr, "gb: cannot write to standard output: %s\n", strerror(errno));
        return EXIT_FAILURE;
    }
    return code == EXIT_SUCCESS ? interrupt_exit_code() : code;
}
