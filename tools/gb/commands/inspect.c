#include "base/memory.h"
#include "command.h"
#include "data/subject.h"
#include "gb_support.h"
#include "output/console.h"
#include "output/metrics.h"
#include "table/lookup.h"

#include <stdlib.h>

typedef struct inspecting {
    output_file target;
    subject model;
    gb_importance *importances;
    const gb_importance **ranking;
    csv lines;
} inspecting;

static void report_model(const subject *model) {
    const gb_forest *const forest = model->info->forest;
    uint32_t depth = 0;
    for (uint32_t i = 0; i < forest->tree_count; i++)
        depth = GB_MAX(depth, forest->trees[i].depth);
    const uint32_t rounds = forest->tree_count / model->info->trees_per_round;
    console_note("trees", "%u in %u round%s, with %u node%s, to a depth of %u", forest->tree_count,
                 rounds, plural(rounds), forest->node_count, plural(forest->node_count), depth);
    if (subject_rounds(model) < rounds) console_note("rounds", "%u count", subject_rounds(model));
    console_note("features", "%u", forest->features);

    for (column_role role = 0; role < ROLE_FEATURE; role++) {
        name_list names = {0};
        for (size_t i = 0; i < model->known.names[role].count; i++)
            name_list_add(&names, model->known.names[role].words[i]);
        if (names.count > 0) console_note(role_names[role], "%s", names.text);
    }
    name_list labels = {0};
    for (size_t i = 0; i < model->labels.count; i++)
        name_list_add(&labels, model->labels.words[i]);
    if (labels.count > 1)
        console_note(model->info->class_count ? "classes" : "outputs", "%s", labels.text);
    metrics_report(model->info);
}

/* Some libraries' models record no gains. */
static int by_falling_gain(const void *a, const void *b) {
    const gb_importance *const left = *(const gb_importance *const *)a;
    const gb_importance *const right = *(const gb_importance *const *)b;
    if (left->gain != right->gain) return left->gain > right->gain ? -1 : 1;
    if (left->splits != right->splits) return left->splits > right->splits ? -1 : 1;
    return (left > right) - (left < right);
}

static gb_status tabulate_importances(inspecting *self, gb_error *error) {
    const subject *const model = &self->model;
    const size_t count = model->info->forest->features;
    GB_TRY(schema_name(&self->model.known, error));
    self->importances = gb_allocate(count, sizeof *self->importances);
    self->ranking = gb_allocate(count, sizeof(const gb_importance *));
    if (!self->importances || !self->ranking) return GB_OUT_OF_MEMORY(error);
    GB_TRY(gb_importances(model->model, &model->run, self->importances, error));
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        self->ranking[i] = &self->importances[i];
        total += self->importances[i].gain;
    }
    qsort(self->ranking, count, sizeof(const gb_importance *), by_falling_gain);

    csv *const lines = &self->lines;
    const gb_levels *const levels = model->info->names->levels;
    csv_line(lines, (const char *const[]){"feature", "gain_share", "gain", "cover", "splits",
                                          "categories", NULL});
    for (size_t i = 0; i < count; i++) {
        const gb_importance *const found = self->ranking[i];
        const ptrdiff_t feature = found - self->importances;
        csv_text(lines, span_of(model->known.names[ROLE_FEATURE].words[feature]));
        csv_float(lines, total > 0 ? (float)(found->gain / total) : 0);
        csv_number(lines, found->gain);
        csv_number(lines, found->cover);
        csv_number(lines, (double)found->splits);
        csv_number(lines, levels ? levels[feature].count : 0);
        csv_end_line(lines);
    }
    return GB_OK;
}

static gb_status inspect(inspecting *self, const settings *given, gb_error *error) {
    GB_TRY(output_open(&self->target, given->output, given->inputs.list, error));
    GB_TRY(subject_open(&self->model, given, error));
    report_model(&self->model);
    if (given->history)
        metrics_tabulate(&self->model.info->history, NULL, 0, &self->lines);
    else
        GB_TRY(tabulate_importances(self, error));
    GB_TRY(csv_write(&self->lines, &self->target, error));
    return output_commit(&self->target, error);
}

static gb_status run_inspect(const settings *given, gb_error *error) {
    inspecting self = {0};
    const gb_status status = inspect(&self, given, error);
    output_discard(&self.target);
    gb_release(self.lines.text);
    gb_release(self.ranking);
    gb_release(self.importances);
    subject_close(&self.model);
    return status;
}

const command inspect_command = {
    .name = "inspect",
    .synopsis = "MODEL",
    .summary = "Describe a model and the importance of its features",
    .description = "Describes a model on standard error, and writes CSV with each feature's total "
                   "gain, total cover and number of splits, the greatest gain first.",
    .examples = "  gb inspect loans.gb\n"
                "  gb inspect loans.gb --history -o curves.csv\n",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = OPTION(HISTORY) | OPTION(ROUNDS) | OPTION(OUTPUT) | OPTION(QUIET),
    .run = run_inspect,
};
