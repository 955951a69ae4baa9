/* The reference backend with one fault, which the variable BROKEN_FAULT names at each call. It
 * declares neither softmax nor categories. */
#include "gb_host_memory.h"

#include <dlfcn.h>
#include <stdlib.h>

static gb_plugin sound = {.size = sizeof sound};

/* Of the latest objects made. The suite has one of each at a time. */
static const gb_cuts *latest_cuts;
static const gb_forest *latest_forest;
static gb_tree_job latest_tree;

static bool has_fault(const char *name) {
    const char *const fault = getenv("BROKEN_FAULT");
    return fault && strcmp(fault, name) == 0;
}

static void flip_bit(void *memory) {
    *(unsigned char *)memory ^= 1;
}

static gb_growth_node *last_node(gb_grower *grower, gb_error *error) {
    gb_growth growth = {.size = sizeof growth};
    if (sound.split->read(grower, &growth, error) != GB_OK) abort();
    return (gb_growth_node *)&growth.nodes[growth.count - 1];
}

static gb_status allocate(gb_device *device, size_t bytes, gb_buffer **buffer, gb_error *error) {
    GB_TRY(sound.memory->allocate(device, bytes, buffer, error));
    if (has_fault("dirty buffer")) flip_bit(gb_buffer_data(*buffer));
    return GB_OK;
}

static gb_status upload(gb_device *device, gb_buffer *buffer, size_t offset, const void *source,
                        size_t bytes, int32_t threads, gb_error *error) {
    if (has_fault("upload ignores offset")) offset = 0;
    return sound.memory->upload(device, buffer, offset, source, bytes, threads, error);
}

static gb_status download(gb_device *device, const gb_buffer *buffer, size_t offset, void *target,
                          size_t bytes, int32_t threads, gb_error *error) {
    if (has_fault("download overruns")) flip_bit((char *)target + bytes);
    return sound.memory->download(device, buffer, offset, target, bytes, threads, error);
}

static gb_status gradients(gb_device *device, const gb_gradient_job *job, gb_error *error) {
    if (has_fault("gradients fail")) return GB_FAIL(error, GB_ERROR_DEVICE, "the fan fell off");
    GB_TRY(sound.objective->gradients(device, job, error));
    const size_t cells = (size_t)job->examples->rows * job->examples->outputs;
    gb_gradient *const end = (gb_gradient *)gb_buffer_data(job->gradients) + cells;
    if (has_fault("gradient off by an ulp")) flip_bit(end - 1);
    if (has_fault("gradients overrun")) flip_bit(end);
    if (has_fault("magnitudes miscounted")) flip_bit(gb_buffer_data(job->magnitudes));
    return GB_OK;
}

static gb_status create_bins(gb_device *device, const gb_bins_job *job, gb_bins **bins,
                             gb_error *error) {
    latest_cuts = job->cuts;
    return sound.histogram->create_bins(device, job, bins, error);
}

static gb_status bin(gb_device *device, gb_bins *bins, uint32_t first_row, const gb_matrix *matrix,
                     int32_t threads, gb_error *error) {
    gb_matrix seen = *matrix;
    if (has_fault("bin ignores padding") && seen.row_stride > seen.columns)
        seen.row_stride = seen.columns;
    return sound.histogram->bin(device, bins, first_row, &seen, threads, error);
}

static gb_status read_bins(gb_device *device, const gb_bins *bins, uint32_t first_row,
                           uint32_t rows, uint32_t *numbers, gb_error *error) {
    if (has_fault("read_bins leaves a row")) rows--;
    return sound.histogram->read_bins(device, bins, first_row, rows, numbers, error);
}

static gb_status start(gb_grower *grower, const gb_tree_job *job, gb_error *error) {
    latest_tree = *job;
    if (has_fault("start ignores output")) latest_tree.output = 0;
    return sound.histogram->start(grower, &latest_tree, error);
}

static gb_status sum_batch(gb_grower *grower, const gb_step *step, const gb_node_batch *batch,
                           gb_error *error) {
    GB_TRY(sound.histogram->sum(grower, step, batch, error));
    gb_histogram *const first = batch->histograms;
    if (has_fault("magnitude is off")) first->magnitude++;
    gb_sum *const cells = first->cells;
    if (has_fault("sums wrap at 32 bits") && cells && !first->packed)
        for (uint64_t cell = 0; cell < latest_cuts->starts[1] + 2; cell++)
            cells[cell].gradient = (int32_t)cells[cell].gradient;
    return GB_OK;
}

static gb_status search_batch(gb_grower *grower, const gb_step *step, const gb_node_batch *batch,
                              gb_error *error) {
    gb_node_batch seen = *batch;
    if (has_fault("root keeps its sum")) seen.root = last_node(grower, error)->sum;
    return sound.split->search(grower, step, &seen, error);
}

/* Whether two features have the same cuts, as a copy of a feature has. */
static bool same_cuts(uint32_t first, uint32_t second) {
    const uint64_t *const starts = latest_cuts->starts;
    const uint64_t count = starts[first + 1] - starts[first];
    return starts[second + 1] - starts[second] == count &&
           memcmp((const char *)(latest_cuts->values + starts[first]),
                  (const char *)(latest_cuts->values + starts[second]),
                  count * sizeof(double)) == 0;
}

static gb_status find(gb_grower *grower, const gb_step *step, gb_error *error) {
    GB_TRY(sound.split->find(grower, step, error));
    gb_split *const split = &last_node(grower, error)->split;
    if (split->feature == GB_LEAF) return GB_OK;
    if (has_fault("score off by an ulp")) flip_bit(&split->score);
    if (has_fault("ties go to the last feature"))
        for (uint32_t feature = split->feature + 1; feature < latest_cuts->features; feature++)
            if (same_cuts(split->feature, feature)) split->feature = (int32_t)feature;
    return GB_OK;
}

static gb_status partition(gb_grower *grower, const gb_step *step, gb_error *error) {
    gb_split *const split = &last_node(grower, error)->split;
    const uint32_t misroute = has_fault("missing rows misrouted") ? GB_NODE_MISSING_LEFT : 0;
    split->flags ^= misroute;
    const gb_status status = sound.histogram->partition(grower, step, error);
    split->flags ^= misroute;
    return status;
}

static gb_status finish(gb_grower *grower, const gb_finish_job *job, gb_error *error) {
    if (has_fault("tree is lost")) return GB_OK;
    GB_TRY(sound.split->finish(grower, job, error));
    if (has_fault("sum is off")) *(float *)gb_buffer_data(latest_tree.sums) += 0.125f;
    return GB_OK;
}

static gb_status create_predictor(gb_device *device, const gb_forest *forest, const gb_plan *plan,
                                  gb_predictor **predictor, gb_error *error) {
    latest_forest = forest;
    return sound.predict->create(device, forest, plan, predictor, error);
}

static gb_status predict(gb_predictor *predictor, const gb_rows_job *job, gb_link link,
                         double *predictions, gb_error *error) {
    gb_matrix matrix = *job->matrix;
    gb_rows_job seen = *job;
    seen.matrix = &matrix;
    if (has_fault("predict leaves a row") && matrix.rows > 1) matrix.rows--;
    if (has_fault("predict ignores rounds")) seen.first_tree = 0;
    GB_TRY(sound.predict->run(predictor, &seen, link, predictions, error));
    if (has_fault("prediction off by an ulp")) flip_bit(predictions);
    if (has_fault("predict underruns")) flip_bit(predictions - 1);
    if (has_fault("predict overruns")) flip_bit(predictions + matrix.rows * latest_forest->outputs);
    return GB_OK;
}

static gb_status explain(gb_explainer *explainer, const gb_rows_job *job, float *values,
                         gb_error *error) {
    static unsigned calls;
    const float before = values[0];
    GB_TRY(sound.shap->run(explainer, job, values, error));
    if (has_fault("shap leaves a zero") && values[0] == 0) values[0] = before;
    if (has_fault("shap is inexact")) values[0] *= 1.00003f;
    if (has_fault("shap is within tolerance")) values[0] *= 1.000003f;
    if (has_fault("shap does not repeat") && values[0] != 0 && calls++ % 2) flip_bit(values);
    return GB_OK;
}

static gb_status leaves(gb_predictor *predictor, const gb_rows_job *job, uint32_t *indices,
                        gb_error *error) {
    GB_TRY(sound.predict->leaves(predictor, job, indices, error));
    if (has_fault("wrong leaf")) flip_bit(indices);
    return GB_OK;
}

static gb_status spoil_method(gb_status status, float *values) {
    if (has_fault("method is inexact")) values[0] += 1e-3f;
    return status;
}

static gb_status approximate(gb_method *method, const gb_rows_job *job, float *values,
                             gb_error *error) {
    return spoil_method(sound.shap->approximate(method, job, values, error), values);
}

static gb_status interact(gb_method *method, const gb_rows_job *job, float *values,
                          gb_error *error) {
    return spoil_method(sound.shap->interactions(method, job, values, error), values);
}

static gb_status intervene(gb_method *method, const gb_rows_job *job, const double *labels,
                           float *values, gb_error *error) {
    return spoil_method(sound.shap->interventional(method, job, labels, values, error), values);
}

static void wrap(gb_plugin *plugin) {
    static gb_memory_slots memory;
    static gb_objective_slots objective;
    static gb_histogram_slots histogram;
    static gb_split_slots split;
    static gb_predict_slots prediction;
    static gb_shap_slots shap;
    memory = *sound.memory, plugin->memory = &memory;
    objective = *sound.objective, plugin->objective = &objective;
    histogram = *sound.histogram, plugin->histogram = &histogram;
    split = *sound.split, plugin->split = &split;
    prediction = *sound.predict, plugin->predict = &prediction;
    shap = *sound.shap, plugin->shap = &shap;

    memory.allocate = allocate;
    memory.upload = upload;
    memory.download = download;
    objective.gradients = gradients;
    histogram.create_bins = create_bins;
    histogram.bin = bin;
    histogram.read_bins = read_bins;
    histogram.start = start;
    histogram.partition = partition;
    histogram.sum = sum_batch;
    split.search = search_batch;
    split.find = find;
    split.finish = finish;
    prediction.create = create_predictor;
    prediction.run = predict;
    prediction.leaves = leaves;
    shap.run = explain;
    shap.approximate = approximate;
    shap.interactions = interact;
    shap.interventional = intervene;
}

gb_status gb_plugin_entry(const gb_host *host, gb_plugin *table, gb_error *error) {
    void *const reference = dlopen(REFERENCE_PATH, RTLD_NOW | RTLD_LOCAL);
    if (!reference) return GB_FAIL(error, GB_ERROR_UNAVAILABLE, "%s", dlerror());
    __typeof__(gb_plugin_entry) *const entry = dlsym(reference, "gb_plugin_entry");
    GB_TRY(entry(host, &sound, error));

    gb_plugin plugin = sound;
    plugin.objectives &= ~(UINT64_C(1) << GB_OBJECTIVE_SOFTMAX);
    plugin.links &= ~(UINT64_C(1) << GB_LINK_SOFTMAX);
    plugin.options &= ~(uint64_t)GB_OPTION_CATEGORICAL;
    wrap(&plugin);
    gb_plugin_publish(table, &plugin);
    return GB_OK;
}
