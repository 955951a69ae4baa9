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

static gb_status work(const command *chosen, settings *given, gb_error *error) {
    GB_TRY(gb_team_accept(&given->team, NULL, error));
    if (chosen->trains) GB_TRY(workers_join(given, error));
    console_start(given->quiet || given->team.rank > 0);
    return gb_team_conclude(&given->team, chosen->run(given, error), error);
}

/* Every worker has the same cause, and none leaves before the first has told it. */
static int execute(const command *chosen, settings *given) {
    gb_error error;
    const gb_status status = work(chosen, given, &error);
    if (status != GB_OK && given->team.rank == 0) {
        console_end_progress();
        fflush(stdout);
        fprintf(stderr, "gb: %s\n", error.message);
    }
    workers_leave();
    return status == GB_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(const command *chosen, char **arguments) {
    settings given = {0};
    gb_error error;
    int code = EXIT_SUCCESS;
    if (arguments_parse(chosen, arguments, &given, &error) != GB_OK) {
        fprintf(stderr, "gb: %s\nSee 'gb %s --help'.\n", error.message, chosen->name);
        code = EXIT_USAGE;
    } else if (given.help) {
        help_command(chosen);
    } else {
        code = execute(chosen, &given);
    }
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
