#include "check.h"

#include "slots/slots.h"

#include "gb_float_mode.h"

#include <inttypes.h>
#include <stdlib.h>

enum { BENCH_REPEATS = 3 };

static const check_definition *const groups[] = {check_memory, check_objective, check_bins,
                                                 check_growth, check_inference, check_resident,
                                                 check_model};

typedef struct suite_state {
    const check_options *options;
    FILE *report;
    check_trial trial;
    char chosen[128]; /* The name of the subject, if the library chose it. */
    int passed, failed, not_offered;
} suite_state;

static bool offers(const gb_plugin *table, const check_definition *check) {
    if ((table->options & check->options) != check->options) return false;
    if ((table->bin_layouts & check->bin_layouts) != check->bin_layouts) return false;
    switch (check->job) {
    case GB_JOB_TRAIN:
        return table->objective && table->histogram && table->split &&
               table->objectives >> check->objective & 1 && table->bin_layouts & GB_BINS_DENSE_8;
    case GB_JOB_PREDICT: return table->predict && table->links >> check->link & 1;
    case GB_JOB_EXPLAIN: return table->shap;
    default: return true;
    }
}

static gb_status try_case(suite_state *suite, uint32_t index) {
    check_trial *const trial = &suite->trial;
    const gb_status status = check_trial_run(trial, suite->options->seed, index);
    if (status != GB_OK)
        fprintf(suite->report, "FAILED %s\n    in case %" PRIu32 ": %s\n", trial->error.message,
                index, trial->description);
    return status;
}

static gb_status bench(suite_state *suite) {
    check_side *const sides = suite->trial.sides;
    suite->trial.timed = true;
    for (int side = 0; side < CHECK_SIDES; side++)
        sides[side].timings.count = 0;
    for (int repeat = 0; repeat < BENCH_REPEATS; repeat++) {
        GB_TRY(try_case(suite, 0));
        for (int side = 0; side < CHECK_SIDES; side++)
            check_timings_end_repeat(&sides[side].timings);
    }
    return GB_OK;
}

static gb_status try_cases(suite_state *suite, const check_definition *check) {
    check_trial *const trial = &suite->trial;
    const uint32_t cases = suite->options->quick ? check->quick_cases : check->cases;
    trial->check = check;
    trial->timed = false;
    for (uint32_t index = 0; index < cases; index++)
        GB_TRY(try_case(suite, index));
    if (suite->options->bench && check->timed) GB_TRY(bench(suite));

    fprintf(suite->report, "ok, %" PRIu32 " cases\n", cases);
    if (trial->timed) {
        fprintf(suite->report, "    timed on %s\n", trial->description);
        check_timings_print(&trial->sides[CHECK_REFERENCE].timings,
                            &trial->sides[CHECK_SUBJECT].timings, suite->report);
    }
    return GB_OK;
}

/* The name is shown first, so that it is there to see if the backend crashes or hangs. */
static void run_check(suite_state *suite, const check_definition *check) {
    fprintf(suite->report, "%-30s ", check->name);
    fflush(suite->report);
    if (!offers(suite->trial.sides[CHECK_SUBJECT].table, check)) {
        fputs("not offered\n", suite->report);
        suite->not_offered++;
    } else if (try_cases(suite, check) == GB_OK) {
        suite->passed++;
    } else {
        suite->failed++;
    }
}

static gb_status run_checks(suite_state *suite, gb_error *error) {
    const check_options *const options = suite->options;
    const check_side *const subject = &suite->trial.sides[CHECK_SUBJECT];
    fprintf(suite->report, "checking %s, threads %" PRId32 ", seed %" PRIu64 "\n", subject->backend,
            subject->threads, options->seed);
    const char *const only = options->only ? options->only : "";
    for (size_t group = 0; group < GB_COUNT_OF(groups); group++)
        for (const check_definition *check = groups[group]; check->name; check++)
            if (strstr(check->name, only)) run_check(suite, check);
    if (suite->passed + suite->failed + suite->not_offered == 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "no check has \"%s\" in its name", only);
    fprintf(suite->report, "%d passed, %d failed, %d not offered\n", suite->passed, suite->failed,
            suite->not_offered);
    return GB_OK;
}

/* A request such as "auto" is settled anew for each job, and might send a small one elsewhere. So
 * the checks that go through gb.h ask for the subject by its own name. */
static gb_status pin_subject(suite_state *suite, int32_t ordinal, gb_error *error) {
    check_side *const subject = &suite->trial.sides[CHECK_SUBJECT];
    if (!subject->backend) subject->backend = getenv("GB_BACKEND");
    if (!subject->backend) subject->backend = "auto";
    if (subject->backend[0] == '/') return GB_OK;
    gb_backend_report *reports;
    GB_TRY(gb_backends_list(&reports, error));
    for (const gb_backend_report *report = reports; report; report = report->next) {
        const char *const name = report->name;
        const gb_plugin *table;
        int32_t first;
        if (gb_backend_table(name, &table, &first, error) != GB_OK || table != subject->table)
            continue;
        snprintf(suite->chosen, sizeof suite->chosen, ordinal == first ? "%s" : "%s:%" PRId32, name,
                 ordinal);
        subject->backend = suite->chosen;
    }
    gb_backends_destroy(reports);
    return GB_OK;
}

static gb_status open_side(suite_state *suite, int which, const char *backend, int32_t threads,
                           gb_error *error) {
    check_side *const side = &suite->trial.sides[which];
    *side = (check_side){.trial = &suite->trial, .backend = backend, .threads = threads};
    GB_TRY(gb_backend_table(backend, &side->table, &side->ordinal, error));
    if (which == CHECK_SUBJECT) GB_TRY(pin_subject(suite, side->ordinal, error));
    return side->table->device->open(side->ordinal, &side->device, error);
}

static gb_status open_and_run(suite_state *suite, gb_error *error) {
    const check_options *const options = suite->options;
    const int32_t threads = gb_threads_resolve(options->threads);
    GB_TRY(open_side(suite, CHECK_SUBJECT, options->backend, threads, error));
    GB_TRY(open_side(suite, CHECK_REFERENCE, "reference", 1, error));
    GB_TRY(check_trial_open(&suite->trial, error));
    return run_checks(suite, error);
}

gb_status check_run(const check_options *options, FILE *report, int *failures, gb_error *error) {
    suite_state suite = {.options = options, .report = report};
    const gb_float_mode mode = gb_float_mode_enter();
    const gb_status status = open_and_run(&suite, error);
    gb_float_mode_leave(mode);

    check_trial_close(&suite.trial);
    for (const check_side *side = suite.trial.sides; side < suite.trial.sides + CHECK_SIDES; side++)
        if (side->device) side->table->device->close(side->device);
    *failures = suite.failed;
    return status;
}
