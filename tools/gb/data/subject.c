#include "data/subject.h"

#include "gb_support.h"
#include "text/number.h"

static bool add_numbered(dictionary *labels, const gb_model_info *model, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        char number[NUMBER_MAX_LENGTH + 1] = "";
        number_format(number, model->class_count ? model->class_labels[i] : i + 1);
        const char *const label = i < model->names->class_count ? model->names->classes[i] : number;
        if (dictionary_add(labels, span_of(label)) == NOT_FOUND) return false;
    }
    return true;
}

/* The levels of a quantile or expectile model, or else the names of its labels. */
static bool add_meanings(dictionary *labels, const gb_model_info *model, const dictionary *names) {
    const char *levels = schema_attribute(model, "quantile_alpha");
    if (!levels) levels = schema_attribute(model, "expectile_alpha");
    for (const char *rest = levels; rest && *rest; rest += strspn(rest, ",")) {
        const span level = {rest, strcspn(rest, ",")};
        if (dictionary_add(labels, level) == NOT_FOUND) return false;
        rest += level.length;
    }
    for (size_t i = 0; !levels && i < names->count; i++)
        if (dictionary_add(labels, span_of(names->words[i])) == NOT_FOUND) return false;
    return true;
}

static gb_status name_labels(subject *opened, gb_error *error) {
    const gb_model_info *const model = opened->info;
    dictionary *const labels = &opened->labels;
    const uint32_t count = model->class_count ? model->class_count : model->forest->outputs;
    if (!model->class_count && !add_meanings(labels, model, &opened->known.names[ROLE_LABEL]))
        return GB_OUT_OF_MEMORY(error);
    if (labels->count == count) return GB_OK;
    dictionary_destroy(labels);
    if (!add_numbered(labels, model, count)) return GB_OUT_OF_MEMORY(error);
    if (labels->count == count) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT, "two of the model's classes have the same name");
}

gb_status subject_open(subject *opened, const settings *given, gb_error *error) {
    GB_TRY(gb_model_load(given->operands[0], &opened->model, error));
    opened->info = gb_model_describe(opened->model);
    opened->run = (gb_run_options){
        .size = sizeof opened->run,
        .backend = given->backend,
        .threads = (int32_t)given->threads,
        .first_round = given->rounds.first,
        .end_round = given->rounds.end,
        .margin = given->margin,
        .approximate = given->approximate,
    };
    GB_TRY(schema_load(&opened->known, opened->info, error));
    return name_labels(opened, error);
}

void subject_close(subject *opened) {
    dictionary_destroy(&opened->labels);
    schema_destroy(&opened->known);
    gb_model_destroy(opened->model);
}

uint32_t subject_end_round(const subject *opened) {
    const gb_model_info *const model = opened->info;
    const uint32_t all = model->forest->tree_count / model->trees_per_round;
    const uint32_t end = opened->run.end_round ? opened->run.end_round : model->best_rounds;
    return end ? GB_MIN(end, all) : all;
}

uint32_t subject_rounds(const subject *opened) {
    const uint32_t end = subject_end_round(opened);
    return end - GB_MIN(opened->run.first_round, end);
}
