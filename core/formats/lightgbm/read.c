#include "formats/lightgbm/read.h"

#include "base/error.h"
#include "base/memory.h"
#include "formats/lightgbm/objective.h"
#include "gb_support.h"

#include <stdlib.h>

enum { VERSION, OUTPUTS, LAST_FEATURE, OBJECTIVE, AVERAGES, NAMES, RANGES, TREE_SIZES, ENTRIES };

static gb_status cut_short(gb_error *error) {
    return GB_FAIL(error, GB_ERROR_FORMAT, "it is cut short");
}

static gb_status read_shape(gb_entry *header, gb_draft *draft, gb_error *error) {
    const char *const version = gb_entry_word(&header[VERSION]);
    if (!version || strlen(version) != 2 || !strstr("v2 v3 v4", version))
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "its version is '%.20s', and v2 to v4 are read; save it with LightGBM 4",
                       version ? version : "");
    const int64_t last = (int64_t)gb_entry_count_words(&header[NAMES]) - 1;
    header[NAMES].is_wrong = gb_entry_integer(&header[LAST_FEATURE], 0, INT32_MAX) != last;
    const int64_t outputs = gb_entry_integer(&header[OUTPUTS], 1, INT32_MAX);
    GB_TRY(gb_entries_check(header, ENTRIES, error));
    return gb_draft_start(draft, (uint32_t)last + 1, (uint32_t)outputs, error);
}

/* Whether a word that follows the objective's name leaves its link as it is. */
static bool keeps_link(const char *option) {
    static const char steepness[] = "sigmoid:";
    if (strncmp(option, steepness, strlen(steepness)) == 0)
        return strtod(option + strlen(steepness), NULL) == 1;
    return strcmp(option, "sqrt") != 0;
}

static gb_status lacks_link(const char *word, gb_error *error) {
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "libgb lacks the link that '%.100s' stands for; for the raw scores and their "
                   "explanations, delete the line that begins with 'objective='",
                   word);
}

static gb_status read_objective(gb_entry *entry, const gb_lightgbm_objective **objective,
                                gb_error *error) {
    const char *const name = gb_entry_word(entry);
    *objective = gb_lightgbm_objective_named(name ? name : "custom");
    if (!*objective) return lacks_link(name, error);
    for (const char *option; (option = gb_entry_word(entry));)
        if (!keeps_link(option)) return lacks_link(option, error);
    return GB_OK;
}

/* LightGBM makes up names for columns that have none. */
static gb_status read_feature_names(gb_entry *names, gb_naming *naming, gb_error *error) {
    bool are_given = false;
    const char *name;
    for (uint32_t feature = 0; (name = gb_entry_word(names)); feature++) {
        char made_up[32];
        snprintf(made_up, sizeof made_up, "Column_%u", feature);
        are_given |= strcmp(name, made_up) != 0;
        GB_TRY(gb_naming_add(naming, GB_NAMES_FEATURES, name, error));
    }
    if (!are_given) gb_strings_clear(&naming->lists[GB_NAMES_FEATURES]);
    return GB_OK;
}

static gb_status read_trees(gb_lines *lines, const gb_entry *header, gb_draft *draft,
                            gb_error *error) {
    while (!gb_lines_end_trees(lines)) {
        const uint32_t number = draft->forest.tree_count;
        GB_TRY(
            gb_error_context(gb_lightgbm_read_tree(lines, draft, error), error, "tree %u", number));
    }
    const size_t count = draft->forest.tree_count;
    if (header[TREE_SIZES].text && gb_entry_count_words(&header[TREE_SIZES]) != count)
        return GB_FAIL(error, GB_ERROR_FORMAT, "it has %zu trees, and should have %zu", count,
                       gb_entry_count_words(&header[TREE_SIZES]));
    if (count % draft->forest.outputs != 0)
        return GB_FAIL(error, GB_ERROR_FORMAT, "its trees do not make whole rounds");
    if (header[AVERAGES].text) gb_draft_average(draft);
    gb_draft_move_offsets(draft);
    return GB_OK;
}

/* The value on the current line if that is "[name: value]", and otherwise `known`. */
static const char *parameter_or(const gb_lines *lines, const char *name, const char *known) {
    char prefix[64];
    snprintf(prefix, sizeof prefix, "[%s: ", name);
    char *const value = gb_lines_after(lines, prefix);
    if (!value) return known;
    value[strcspn(value, "]")] = '\0';
    return value;
}

/* What follows the trees is optional, but must not stop in the middle. */
static gb_status read_trailer(gb_lines *lines, const gb_lightgbm_objective *objective,
                              gb_lightgbm_categories *categories, gb_naming *naming,
                              gb_error *error) {
    const char *parameter = NULL;
    bool in_parameters = false, in_line = false;
    for (; lines->line; gb_lines_advance(lines)) {
        const char *const names = gb_lines_after(lines, GB_LIGHTGBM_PANDAS ":");
        if (names) categories->names = names;
        if (gb_lines_after(lines, "parameters:")) in_parameters = true;
        if (gb_lines_after(lines, "end of parameters")) in_parameters = false;
        in_line = *lines->line && !names && !gb_lines_after(lines, "end of ");
        categories->declared = parameter_or(lines, "categorical_feature", categories->declared);
        if (objective->parameter) parameter = parameter_or(lines, objective->parameter, parameter);
    }
    if (in_parameters || in_line) return cut_short(error);
    if (!parameter) return GB_OK;
    return gb_naming_add_attribute(naming, objective->attribute, parameter, error);
}

static gb_status read_lines(gb_lines *lines, gb_draft *draft, gb_naming *naming, gb_error *error) {
    gb_entry header[ENTRIES] = {
        [VERSION] = {"version"},
        [OUTPUTS] = {"num_tree_per_iteration"},
        [LAST_FEATURE] = {"max_feature_idx"},
        [OBJECTIVE] = {"objective"},
        [AVERAGES] = {"average_output"},
        [NAMES] = {"feature_names"},
        [RANGES] = {"feature_infos"},
        [TREE_SIZES] = {"tree_sizes"},
    };
    gb_lines_read_section(lines, header, ENTRIES);
    if (!lines->line) return cut_short(error);
    GB_TRY(read_shape(header, draft, error));
    GB_TRY(read_feature_names(&header[NAMES], naming, error));

    const gb_lightgbm_objective *objective;
    GB_TRY(read_objective(&header[OBJECTIVE], &objective, error));
    draft->info.objective = objective->own_name;
    draft->forest.link = objective->link;
    if (objective->classifies) GB_TRY(gb_naming_classify(naming, draft, error));

    gb_lightgbm_categories categories = {.ranges = &header[RANGES]};
    GB_TRY(read_trees(lines, header, draft, error));
    GB_TRY(read_trailer(lines, objective, &categories, naming, error));
    return gb_lightgbm_read_levels(categories, draft, naming, error);
}

gb_status gb_lightgbm_read(gb_span text, gb_draft *draft, gb_naming *naming, gb_error *error) {
    char *const copy = gb_allocate(text.bytes + 1, 1);
    if (!copy) return GB_OUT_OF_MEMORY(error);
    gb_lines lines = {.rest = memcpy(copy, text.data, text.bytes)};
    const gb_status status = read_lines(&lines, draft, naming, error);
    gb_release(copy);
    return status;
}
