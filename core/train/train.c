/* gb_train, from the parameters to the model. */
#include "base/last_used.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/sized.h"
#include "gb_float_mode.h"
#include "gb_math.h"
#include "train/booster.h"
#include "train/intercepts.h"

typedef struct training {
    const gb_dataset *dataset;
    gb_params params;
    gb_train_options options;
    gb_problem problem;
    double *intercepts;
    gb_binned moved; /* The dataset's bins, if training is on another backend than they are. */
    gb_harvest harvest;
    gb_booster booster;
} training;

static gb_status fixed_by_dataset(const char *name, double made, gb_error *error) {
    return GB_FAIL(error, GB_ERROR_ARGUMENT,
                   "the dataset was binned with %s=%g; to change that, make a new dataset", name,
                   made);
}

static gb_status settle_params(gb_params *params, const gb_params *given, const gb_params *made,
                               gb_error *error) {
    GB_TRY(gb_params_accept(params, given, error));
    if (gb_params_given(params, &params->max_bin) && params->max_bin != made->max_bin)
        return fixed_by_dataset("max_bin", (double)made->max_bin, error);
    if (gb_params_given(params, &params->missing) &&
        gb_double_bits(params->missing) != gb_double_bits(made->missing))
        return fixed_by_dataset("missing", made->missing, error);
    if (!gb_params_given(params, &params->threads)) params->threads = made->threads;
    return GB_OK;
}

/* Selects the backend and gives the bins as it holds them. */
static gb_status place(training *self, const gb_binned **binned, gb_error *error) {
    const gb_dataset *const dataset = self->dataset;
    const char *request = gb_params_backend(&self->params);
    if (!request) request = gb_params_backend(&dataset->params);
    gb_need need = gb_dataset_need(dataset, &self->params, self->problem.outputs);
    need.objectives = (uint64_t)1 << self->problem.objective->loss;

    const gb_backend *backend;
    GB_TRY(gb_backend_select(request, &need, &backend, error));
    gb_last_used_set(backend->name);
    gb_say(GB_LOG_INFO, "training %s on %s", self->problem.objective->name, backend->name);
    *binned = &dataset->binned;
    if (backend == dataset->binned.backend) return GB_OK;
    *binned = &self->moved;
    return gb_binned_copy(&self->moved, backend, &dataset->binned,
                          gb_threads_resolve((int32_t)self->params.threads), error);
}

static gb_status boost(training *self, gb_error *error) {
    const uint32_t rounds = (uint32_t)self->params.rounds;
    for (uint32_t done = 1; done <= rounds; done++) {
        GB_TRY(gb_booster_round(&self->booster, done - 1, error));
        if (self->options.progress && !self->options.progress(self->options.context, done, rounds))
            break;
        (void)gb_float_mode_enter(); /* The callback may have changed it. */
    }
    return gb_booster_flush(&self->booster, error);
}

static gb_status assemble(const training *self, gb_model **model, gb_error *error) {
    const gb_forest forest = {
        .size = sizeof forest,
        .features = self->dataset->survey.cuts.features,
        .outputs = self->problem.outputs,
        .tree_count = (uint32_t)self->harvest.tree_count,
        .node_count = (uint32_t)self->harvest.node_count,
        .trees = self->harvest.trees,
        .nodes = self->harvest.nodes,
        .set_words = (uint32_t)self->harvest.set_words,
        .sets = self->harvest.sets,
        .intercepts = self->intercepts,
        .missing = self->dataset->survey.cuts.missing,
        .link = self->problem.objective->link,
    };
    const gb_model_info info = {
        .size = sizeof info,
        .forest = &forest,
        .names = &self->dataset->names.names,
        .objective = self->problem.objective->name,
        .trees_per_round = self->problem.outputs * (uint32_t)self->params.num_parallel_tree,
        .class_count = self->problem.class_count,
        .class_labels = self->problem.class_labels,
    };
    return gb_model_create(&info, model, error);
}

static gb_status run(training *self, gb_model **model, gb_error *error) {
    GB_TRY(gb_problem_pose(&self->problem, self->dataset, &self->params, error));
    self->intercepts = gb_allocate(self->problem.outputs, sizeof *self->intercepts);
    if (!self->intercepts) return GB_OUT_OF_MEMORY(error);
    GB_TRY(gb_intercepts_fit(self->intercepts, &self->problem, &self->params, error));

    const gb_binned *binned;
    GB_TRY(place(self, &binned, error));
    self->harvest = (gb_harvest){.outputs = self->problem.outputs};
    GB_TRY(gb_booster_open(&self->booster, self->dataset, binned, &self->problem, self->intercepts,
                           &self->params, &self->harvest, error));
    GB_TRY(boost(self, error));
    gb_booster_close(&self->booster);
    return assemble(self, model, error);
}

gb_status gb_train(const gb_dataset *dataset, const gb_params *params,
                   const gb_train_options *options, gb_model **model, gb_error *error) {
    *model = NULL;
    if (!dataset) return GB_FAIL(error, GB_ERROR_ARGUMENT, "the dataset is NULL");
    training self = {.dataset = dataset, .options.size = sizeof self.options};
    GB_TRY(gb_sized_accept(&self.options, options, "gb_train_options", error));
    GB_TRY(settle_params(&self.params, params, &dataset->params, error));

    const gb_float_mode mode = gb_float_mode_enter();
    const gb_status status = run(&self, model, error);
    gb_float_mode_leave(mode);

    gb_booster_close(&self.booster);
    gb_harvest_clear(&self.harvest);
    gb_binned_clear(&self.moved);
    gb_release(self.intercepts);
    gb_problem_clear(&self.problem);
    return status;
}
