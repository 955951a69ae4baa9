#include "help.h"

enum { PAGE_WIDTH = 80, HELP_COLUMN = 26 };

/* Writes `text` from `column` on, and goes on at `indent` whenever a line is full. */
static void print_wrapped(const char *text, int column, int indent) {
    for (bool first = true; *text; first = false) {
        const int length = (int)strcspn(text, " ");
        if (!first && column + 1 + length > PAGE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        else if (!first)
            column += printf(" ");
        column += printf("%.*s", length, text);
        text += length + (text[length] == ' ');
    }
    putchar('\n');
}

/* Explains the term that has just been written, and that ended at `column`. */
static void print_meaning(const char *text, int column) {
    if (column + 2 > HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    printf("%*s", HELP_COLUMN - column, "");
    print_wrapped(text, HELP_COLUMN, HELP_COLUMN);
}

static void print_options(const char *heading, option_set options) {
    if (options) printf("\n%s\n", heading);
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        if (!option_is_in(options, id)) continue;
        const option_info *const option = &option_table[id];
        int column = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
        column += printf("--%s", option->name);
        if (option->value) column += printf(" %s", option->value);
        print_meaning(option->help, column);
    }
}

static bool is_common_option(const char *name) {
    for (option_id id = 0; id < OPTION_COUNT; id++)
        if (option_is_in(COMMON_OPTIONS, id) && strcmp(name, option_table[id].name) == 0)
            return true;
    return false;
}

static void print_parameter(const gb_param_info *parameter) {
    int column = printf("  --");
    for (const char *letter = parameter->name; *letter; letter++, column++)
        putchar(*letter == '_' ? '-' : *letter);
    column += printf(" %s", parameter->default_value);
    print_meaning(parameter->help, column);

    char details[1024];
    const bool has_aliases = parameter->aliases && *parameter->aliases;
    snprintf(details, sizeof details, "(%s%s%s)", parameter->values,
             has_aliases ? "; also spelled " : "", has_aliases ? parameter->aliases : "");
    print_meaning(details, 0);
}

void help_command(const command *chosen) {
    printf("Usage: gb %s %s%s[OPTION...]\n\n", chosen->name, chosen->synopsis,
           *chosen->synopsis ? " " : "");
    print_wrapped(chosen->description, 0, 0);
    printf("\nExamples:\n%s", chosen->examples);
    print_options("Options:", (chosen->options | COMMON_OPTIONS) & ~TABLE_OPTIONS);
    print_options("Reading the table, where the file itself leaves doubt:",
                  chosen->options & TABLE_OPTIONS);
    if (!chosen->trains) return;

    printf("\nTraining parameters, with their defaults:\n");
    const gb_param_info *parameter;
    for (size_t i = 0; (parameter = gb_param_describe(i)); i++)
        if (!is_common_option(parameter->name)) print_parameter(parameter);
}

void help_overview(FILE *stream, const command *const *commands) {
    fputs("Usage: gb COMMAND [ARGUMENT...]\n\n"
          "Train gradient-boosted trees on a table, predict with them and explain them.\n\n"
          "Commands:\n",
          stream);
    for (; *commands; commands++)
        fprintf(stream, "  %-10s %s\n", (*commands)->name, (*commands)->summary);
    fputs("\nExamples:\n"
          "  gb train loans.csv --label defaulted -o loans.gb\n"
          "  gb predict loans.gb applicants.csv --keep id -o scores.csv\n"
          "  gb explain loans.gb applicants.csv --keep id -o reasons.csv\n\n"
          "'gb COMMAND --help' lists a command's options, and 'gb --version' the version.\n",
          stream);
}
