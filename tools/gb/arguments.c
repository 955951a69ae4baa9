#include "arguments.h"

#include "gb_support.h"
#include "params/words.h"

#include <math.h>
#include <stdlib.h>

typedef struct parser {
    const command *chosen;
    char **next;
    settings *given;
    option_set seen;
    int operand_count;
    char *const *after_valid; /* The argument that follows the value of --valid. */
    bool runs_on;             /* Whether that is an operand. */
} parser;

/* `spelling` has its dashes. Returns OPTION_COUNT if the command has no such option. */
static option_id find_option(const command *chosen, const char *spelling) {
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        const option_info *const option = &option_table[id];
        const bool matches = spelling[1] == '-' ? strcmp(spelling + 2, option->name) == 0
                                                : spelling[1] == option->letter && !spelling[2];
        if (matches && option_is_in(chosen->options | COMMON_OPTIONS, id)) return id;
    }
    return OPTION_COUNT;
}

/* A value may begin with one dash, as a negative number does, but not with two. */
static const char *take_value(parser *state) {
    return *state->next && strncmp(*state->next, "--", 2) != 0 ? *state->next++ : NULL;
}

static gb_status set_option(parser *state, option_id id, const char *value, gb_error *error) {
    const option_info *const option = &option_table[id];
    if (option_is_in(state->seen, id) && !option->kind->repeats)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "--%s is given twice", option->name);
    state->seen |= (option_set)1 << id;

    if (option->value && !value) value = take_value(state);
    if (option->value && !value)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "--%s needs a value: --%s %s", option->name,
                       option->name, option->value);
    if ((value && !option->value) ||
        !option->kind->store(value, (char *)state->given + option->offset))
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "--%s takes %s, not '%s'", option->name,
                       option->kind->takes, EXCERPT(value ? value : ""));

    if (state->chosen->trains && (id == OPTION_BACKEND || id == OPTION_THREADS))
        return gb_params_set(state->given->parameters, option->name, value, error);
    return GB_OK;
}

/* The option most like `name`, unless a training parameter is more so; or NULL. */
static const char *nearest_option(const command *chosen, const char *name) {
    enum { FARTHEST = 2 };
    gb_nearest nearest = {0};
    const gb_param_info *parameter;
    for (size_t i = 0; chosen->trains && (parameter = gb_param_describe(i)); i++) {
        gb_words_offer(&nearest, parameter->name, name);
        gb_words_offer(&nearest, parameter->aliases, name);
    }
    const char *const nearest_parameter = nearest.word;
    for (option_id id = 0; id < OPTION_COUNT; id++)
        if (option_is_in(chosen->options | COMMON_OPTIONS, id))
            gb_words_offer(&nearest, option_table[id].name, name);
    return nearest.word != nearest_parameter && nearest.distance <= FARTHEST ? nearest.word : NULL;
}

/* Tables are read by some parameters too, such as the limit on threads under any of its names. */
static gb_status set_parameter(settings *given, const char *name, const char *value,
                               gb_error *error) {
    GB_TRY(gb_params_set(given->parameters, name, value, error));
    if (strcmp(name, "objective") == 0) given->objective = value;
    if (strcmp(name, "missing") == 0) given->missing = strtod(value, NULL);
    const gb_param_info *parameter;
    for (size_t i = 0; (parameter = gb_param_describe(i)); i++)
        if (strcmp(parameter->name, option_table[OPTION_THREADS].name) == 0 &&
            gb_words_find(parameter->aliases, name))
            given->threads = (uint32_t)fmax(strtod(value, NULL), 0);
    return GB_OK;
}

static gb_status parse_option(parser *state, const char *argument, gb_error *error) {
    const size_t length = strcspn(argument, "=");
    const excerpt spelling = excerpt_of((span){argument, length});
    const char *value = argument[length] ? argument + length + 1 : NULL;
    const option_id id = find_option(state->chosen, spelling.text);
    if (id == OPTION_VALID) state->after_valid = value ? NULL : state->next + 1;
    if (id != OPTION_COUNT) return set_option(state, id, value, error);

    const char *const name = spelling.text + strspn(spelling.text, "-");
    const char *const nearest = nearest_option(state->chosen, name);
    if (nearest)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "unknown option '%s'; the nearest is --%s",
                       spelling.text, nearest);
    if (!state->chosen->trains || argument[1] != '-')
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "unknown option '%s'", spelling.text);
    if (!value) value = take_value(state);
    return set_parameter(state->given, name, value ? value : "", error);
}

static gb_status add_operand(parser *state, const char *argument, gb_error *error) {
    if (state->chosen->trains) {
        state->operand_count++;
        state->runs_on |= state->next - 1 == state->after_valid;
        return files_expand(&state->given->tables, argument, error);
    }
    if (state->operand_count == state->chosen->most_operands)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "unexpected argument '%s'", EXCERPT(argument));
    state->given->operands[state->operand_count++] = argument;
    return GB_OK;
}

static gb_status check_combinations(option_set seen, gb_error *error) {
    static const option_id needs[][2] = {{OPTION_RESUME, OPTION_CHECKPOINT},
                                         {OPTION_CHECKPOINT_ROUNDS, OPTION_CHECKPOINT},
                                         {OPTION_ORDER, OPTION_TOP},
                                         {OPTION_PROBABILITY, OPTION_BACKGROUND}};
    static const option_id clashes[][2] = {{OPTION_HEADER, OPTION_NO_HEADER},
                                           {OPTION_WEIGHT, OPTION_WEIGHT_FILE},
                                           {OPTION_MARGIN, OPTION_LEAVES},
                                           {OPTION_BACKGROUND, OPTION_APPROXIMATE},
                                           {OPTION_INTERACTIONS, OPTION_BACKGROUND},
                                           {OPTION_INTERACTIONS, OPTION_APPROXIMATE},
                                           {OPTION_INTERACTIONS, OPTION_TOP},
                                           {OPTION_INTERACTIONS, OPTION_REPORT},
                                           {OPTION_TOP, OPTION_REPORT}};
    for (size_t i = 0; i < GB_COUNT_OF(needs); i++)
        if (option_is_in(seen, needs[i][0]) && !option_is_in(seen, needs[i][1]))
            return GB_FAIL(error, GB_ERROR_ARGUMENT, "--%s needs --%s",
                           option_table[needs[i][0]].name, option_table[needs[i][1]].name);
    for (size_t i = 0; i < GB_COUNT_OF(clashes); i++)
        if (option_is_in(seen, clashes[i][0]) && option_is_in(seen, clashes[i][1]))
            return GB_FAIL(error, GB_ERROR_ARGUMENT, "--%s and --%s contradict each other",
                           option_table[clashes[i][0]].name, option_table[clashes[i][1]].name);
    return GB_OK;
}

static gb_status list_inputs(settings *given, gb_error *error) {
    if (given->valid) GB_TRY(files_expand(&given->valid_tables, given->valid, error));
    const char *const others[] = {given->operands[0], given->operands[1], given->earlier,
                                  given->background};
    const file_list lists[] = {
        given->tables.list, given->valid_tables.list, {others, GB_COUNT_OF(others)}};
    for (const file_list *list = lists; list < lists + GB_COUNT_OF(lists); list++)
        for (size_t i = 0; i < list->count; i++)
            if (list->paths[i]) GB_TRY(files_add(&given->inputs, list->paths[i], error));
    return GB_OK;
}

static gb_status check_inputs(file_list inputs, gb_error *error) {
    int piped = 0;
    for (size_t i = 0; i < inputs.count; i++)
        piped += file_is_standard(inputs.paths[i]);
    return piped < 2 ? GB_OK
                     : GB_FAIL(error, GB_ERROR_ARGUMENT, "only one table can be standard input");
}

static gb_status check_complete(const parser *state, gb_error *error) {
    const command *const chosen = state->chosen;
    if (state->operand_count < chosen->fewest_operands)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "too few arguments: gb %s %s", chosen->name,
                       chosen->synopsis);
    for (option_id id = 0; id < OPTION_COUNT; id++)
        if (option_is_in(chosen->required & ~state->seen, id))
            return GB_FAIL(error, GB_ERROR_ARGUMENT, "--%s is needed: %s", option_table[id].name,
                           option_table[id].help);
    /* Validation files that the shell has spread out must not become files to train on. */
    if (state->runs_on && state->operand_count > 1)
        return GB_FAIL(
            error, GB_ERROR_ARGUMENT,
            "--valid takes one file or a quoted pattern, but '%s' follows; put the files "
            "to train on before it",
            EXCERPT(*state->after_valid));
    GB_TRY(list_inputs(state->given, error));
    GB_TRY(check_inputs(state->given->inputs.list, error));
    files_sort(&state->given->tables);
    files_sort(&state->given->valid_tables);
    return check_combinations(state->seen, error);
}

gb_status arguments_parse(const command *chosen, char **arguments, settings *given,
                          gb_error *error) {
    given->missing = NAN;
    if (chosen->trains) GB_TRY(gb_params_create(&given->parameters, error));

    parser state = {.chosen = chosen, .next = arguments, .given = given};
    bool options_ended = false;
    while (*state.next && !given->help) {
        const char *const argument = *state.next++;
        if (options_ended || argument[0] != '-' || !argument[1])
            GB_TRY(add_operand(&state, argument, error));
        else if (strcmp(argument, "--") == 0)
            options_ended = true;
        else
            GB_TRY(parse_option(&state, argument, error));
    }
    return given->help ? GB_OK : check_complete(&state, error);
}
