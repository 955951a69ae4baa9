#include "base/memory.h"
#include "command.h"
#include "data/examples.h"
#include "data/subject.h"
#include "data/training.h"
#include "gb_support.h"
#include "output/csv.h"

typedef struct evaluating {
    output_file target;
    gb_params *parameters;
    subject model;
    examples rows;
    csv lines;
} evaluating;

static gb_status evaluate(evaluating *self, const settings *given, gb_error *error) {
    GB_TRY(gb_params_create(&self->parameters, error));
    if (given->metrics) GB_TRY(gb_params_set(self->parameters, "metric", given->metrics, error));
    GB_TRY(output_open(&self->target, given->output, given->inputs.list, error));
    GB_TRY(subject_open(&self->model, given, error));
    GB_TRY(feed_open(&self->rows.table, &self->model.known, file_list_of(&given->operands[1]),
                     given, error));
    GB_TRY(examples_read_all(&self->rows, given, error));
    examples_report(&self->rows);

    const gb_batch *const all = &self->rows.batch;
    const gb_dataset_source source = {
        .size = sizeof source,
        .matrix = all->matrix,
        .labels = all->labels,
        .weights = all->weights,
        .targets = all->targets,
        .offset_columns = all->offset_columns,
        .offsets = all->offsets,
        .upper_bounds = all->upper_bounds,
        .groups = all->groups,
    };
    gb_scores scores;
    GB_TRY(gb_evaluate(self->model.model, &source, self->parameters, &self->model.run, &scores,
                       error));
    csv_line(&self->lines, (const char *const[]){"metric", "value", NULL});
    for (uint32_t i = 0; i < scores.count; i++) {
        csv_text(&self->lines, span_of(scores.metrics[i].name));
        csv_number(&self->lines, scores.metrics[i].value);
        csv_end_line(&self->lines);
    }
    GB_TRY(csv_write(&self->lines, &self->target, error));
    return output_commit(&self->target, error);
}

static gb_status run_evaluate(const settings *given, gb_error *error) {
    evaluating self = {0};
    const gb_status status = evaluate(&self, given, error);
    output_discard(&self.target);
    gb_release(self.lines.text);
    examples_destroy(&self.rows);
    subject_close(&self.model);
    gb_params_destroy(self.parameters);
    return status;
}

const command evaluate_command = {
    .name = "evaluate",
    .synopsis = "MODEL FILE",
    .summary = "Measure a model on a table that has labels",
    .description = "Writes CSV with the value of each metric. A model from gb train knows its "
                   "label, weight, group and offset; any other needs at least --label.",
    .examples = "  gb evaluate loans.gb holdout.csv --metric auc,logloss\n"
                "  gb evaluate xgboost.json holdout.csv --label defaulted\n",
    .fewest_operands = 2,
    .most_operands = 2,
    .options = ROLE_OPTIONS | OPTION(METRIC) | OPTION(ROUNDS) | OPTION(OUTPUT) | OPTION(QUIET) |
               TABLE_OPTIONS,
    .run = run_evaluate,
};
