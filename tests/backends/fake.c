#include "fake.h"

#include "gb_plan.h"

#include <dlfcn.h>
#include <limits.h>
#include <math.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static const gb_host *core;
static fake_settings settings;
static gb_plugin reference = {.size = sizeof reference};

static FILE *open_companion(const char *suffix, const char *mode) {
    Dl_info self;
    char path[PATH_MAX];
    if (!dladdr(&settings, &self)) return NULL;
    snprintf(path, sizeof path, "%s.%s", self.dli_fname, suffix);
    return fopen(path, mode);
}

static void record(const char *event) {
    FILE *const file = open_companion("events", "a");
    if (!file) return;
    fprintf(file, "%s\n", event);
    fclose(file);
}

static void record_task(void *context, int64_t index, int32_t worker) {
    (void)index, (void)worker;
    record(context);
}

static void use_host_threads(const char *event) {
    if (settings.quirk == FAKE_USES_HOST_THREADS)
        core->parallel_for(2, 5, record_task, (void *)event);
}

/* ---- Device --------------------------------------------------------------------------------- */

static bool run_helper_process(void) {
    const pid_t helper = fork();
    if (helper == 0) _exit(0);
    return helper > 0 && waitpid(helper, NULL, 0) == helper;
}

static bool wait_for_test(void) {
    char byte = 0;
    return write(settings.socket, &byte, 1) == 1 && read(settings.socket, &byte, 1) == 1;
}

static gb_status count_devices(int32_t *count, gb_error *error) {
    record("count");
    use_host_threads("task in count");
    if (settings.quirk == FAKE_NO_DEVICE)
        return GB_FAIL(error, GB_ERROR_NO_DEVICE, "no fake device is installed");
    if (settings.quirk == FAKE_OLD_DRIVER)
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE, "the driver is 11.4, and 12.0 is needed");
    if ((settings.quirk == FAKE_COUNT_FORKS && !run_helper_process()) ||
        (settings.quirk == FAKE_COUNT_WAITS && !wait_for_test()))
        return GB_FAIL(error, GB_ERROR_DEVICE, "a system call failed");
    GB_TRY(reference.device->count(count, error));
    *count = settings.devices;
    return GB_OK;
}

static gb_status describe_device(int32_t ordinal, gb_device_info *info, gb_error *error) {
    record("describe");
    snprintf(info->name, sizeof info->name, "Fake %d", ordinal);
    if (settings.quirk == FAKE_FIRST_DEVICE_UNUSABLE && ordinal == 0)
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE, "there is no code for this device");
    return GB_OK;
}

static gb_status open_device(int32_t ordinal, gb_device **device, gb_error *error) {
    static atomic_int opened;
    (void)ordinal;
    record("open");
    if (settings.quirk == FAKE_OPEN_FAILS)
        return GB_FAIL(error, GB_ERROR_DEVICE, "the device is reserved");
    if (settings.quirk == FAKE_FIRST_OPEN_LACKS_MEMORY && opened++ == 0)
        return GB_OUT_OF_MEMORY(error);
    return reference.device->open(0, device, error);
}

static void lend_threads(int32_t threads, int64_t count, gb_task *task, void *context) {
    record("lend");
    for (int64_t index = 0; index < count; index++)
        task(context, index, threads - 1);
}

/* ---- Jobs ----------------------------------------------------------------------------------- */

static gb_status create_grower(gb_device *device, const gb_grower_job *job, gb_grower **grower,
                               gb_error *error) {
    static gb_rules rules;
    gb_grower_job changed = *job;
    if (settings.quirk == FAKE_TRAINS_WRONGLY) {
        rules = *job->rules;
        rules.reg_lambda += 0.01;
        changed.rules = &rules;
    }
    return reference.histogram->create_grower(device, &changed, grower, error);
}

/* The fake device's memory is the host's under another name. */
static gb_status predict(gb_predictor *predictor, const gb_rows_job *job, gb_link link,
                         double *predictions, gb_error *error) {
    record("predict");
    use_host_threads("task in predict");
    gb_matrix matrix = *job->matrix;
    gb_rows_job on_host = *job;
    matrix.space = GB_SPACE_HOST;
    on_host.matrix = &matrix;
    GB_TRY(reference.predict->run(predictor, &on_host, link, predictions, error));
    if (settings.quirk == FAKE_PREDICTS_WRONGLY)
        predictions[matrix.rows - 1] = nextafter(predictions[matrix.rows - 1], INFINITY);
    return GB_OK;
}

static gb_status explain(gb_explainer *explainer, const gb_rows_job *job, float *values,
                         gb_error *error) {
    GB_TRY(reference.shap->run(explainer, job, values, error));
    if (settings.quirk == FAKE_EXPLAINS_WRONGLY) values[0] = NAN;
    return GB_OK;
}

static gb_status find_leaves(gb_predictor *predictor, const gb_rows_job *job, uint32_t *leaves,
                             gb_error *error) {
    GB_TRY(reference.predict->leaves(predictor, job, leaves, error));
    leaves[0] += settings.quirk == FAKE_FINDS_WRONG_LEAVES;
    return GB_OK;
}

static gb_status approximate(gb_method *method, const gb_rows_job *job, float *values,
                             gb_error *error) {
    GB_TRY(reference.shap->approximate(method, job, values, error));
    if (settings.quirk == FAKE_APPROXIMATES_WRONGLY) values[0] += 1;
    return GB_OK;
}

static gb_status interact(gb_method *method, const gb_rows_job *job, float *values,
                          gb_error *error) {
    GB_TRY(reference.shap->interactions(method, job, values, error));
    if (settings.quirk == FAKE_INTERACTS_WRONGLY) values[0] += 1;
    return GB_OK;
}

static gb_status intervene(gb_method *method, const gb_rows_job *job, const double *labels,
                           float *values, gb_error *error) {
    GB_TRY(reference.shap->interventional(method, job, labels, values, error));
    if (settings.quirk == FAKE_INTERVENES_WRONGLY) values[0] += 1;
    return GB_OK;
}

/* ---- The table ------------------------------------------------------------------------------ */

static gb_device_slots device_slots;
static gb_histogram_slots histogram_slots;
static gb_shap_slots shap_slots;
static struct {
    gb_predict_slots slots;
    const void *future_slots[8];
} prediction;

static gb_plugin make_sound_table(void) {
    device_slots = *reference.device;
    device_slots.count = count_devices;
    device_slots.describe = describe_device;
    device_slots.open = open_device;
    device_slots.parallel_for = NULL;
    histogram_slots = *reference.histogram;
    histogram_slots.create_grower = create_grower;
    prediction.slots = *reference.predict;
    prediction.slots.run = predict;
    prediction.slots.leaves = find_leaves;
    shap_slots = *reference.shap;
    shap_slots.run = explain;
    shap_slots.approximate = approximate;
    shap_slots.interactions = interact;
    shap_slots.interventional = intervene;

    gb_plugin table = reference;
    table.priority = settings.priority;
    table.space = settings.space;
    table.start_seconds = settings.start_seconds;
    table.call_seconds = settings.call_seconds;
    table.proven = settings.proven;
    if (settings.space != GB_SPACE_HOST) table.options |= GB_OPTION_DEVICE_MATRIX;
    table.device = &device_slots;
    table.histogram = &histogram_slots;
    table.predict = &prediction.slots;
    table.shap = &shap_slots;
    return table;
}

static void apply_quirk(gb_plugin *table) {
    switch (settings.quirk) {
    case FAKE_OLDER_MINOR:
        device_slots.parallel_for = lend_threads; /* Past the end, where the host must not look. */
        device_slots.size = offsetof(gb_device_slots, parallel_for);
        table->size = offsetof(gb_plugin, shap);
        break;
    case FAKE_NEWER_MINOR:
        memset(prediction.future_slots, 0xff, sizeof prediction.future_slots);
        prediction.slots.size = sizeof prediction;
        table->abi_minor += 7;
        break;
    case FAKE_OTHER_MAJOR: table->abi_major++; break;
    case FAKE_OTHER_ARITHMETIC: table->arithmetic_revision++; break;
    case FAKE_OTHER_PLANS: table->plan_revision = GB_PLAN_REVISION + 1; break;
    case FAKE_NO_MEMORY_GROUP: table->memory = NULL; break;
    case FAKE_NO_SPLIT_GROUP: table->split = NULL; break;
    case FAKE_EMPTY_SLOT: histogram_slots.partition = NULL; break;
    case FAKE_PREDICTS_ONLY:
        table->objective = NULL;
        table->histogram = NULL;
        table->split = NULL;
        table->shap = NULL;
        break;
    case FAKE_NO_CATEGORIES: table->options &= ~(uint64_t)GB_OPTION_CATEGORICAL; break;
    case FAKE_NO_LOGISTIC:
        table->objectives &= ~((uint64_t)1 << GB_OBJECTIVE_LOGISTIC);
        table->links &= ~((uint64_t)1 << GB_LINK_LOGISTIC);
        break;
    case FAKE_LENDS_THREADS: device_slots.parallel_for = lend_threads; break;
    default: break;
    }
}

static bool read_settings(void) {
    FILE *const file = open_companion("settings", "rb");
    if (!file) return false;
    const bool whole = fread(&settings, sizeof settings, 1, file) == 1;
    fclose(file);
    return whole;
}

static gb_status load_reference(gb_error *error) {
    void *const library = dlopen(REFERENCE_PLUGIN, RTLD_NOW | RTLD_LOCAL);
    __typeof__(gb_plugin_entry) *const entry = library ? dlsym(library, "gb_plugin_entry") : NULL;
    if (!entry) return GB_FAIL(error, GB_ERROR_IO, "%s", dlerror());
    return entry(core, &reference, error);
}

gb_status gb_plugin_entry(const gb_host *host, gb_plugin *table, gb_error *error) {
    core = host;
    record("entry");
    if (!read_settings()) return GB_FAIL(error, GB_ERROR_IO, "the fake has no settings");
    if (settings.quirk == FAKE_ENTRY_FAILS)
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE, "the licence has expired");
    if (settings.quirk == FAKE_ENTRY_FAILS_SILENTLY) return GB_ERROR_UNAVAILABLE;
    use_host_threads("task in entry");
    GB_TRY(load_reference(error));

    gb_plugin plugin = make_sound_table();
    apply_quirk(&plugin);
    memcpy(table, &plugin, plugin.size);
    return GB_OK;
}
