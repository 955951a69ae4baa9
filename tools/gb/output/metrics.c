#include "output/metrics.h"

#include "data/schema.h"
#include "gb_support.h"
#include "output/console.h"

#include <math.h>

typedef struct phrase {
    char text[400];
} phrase;

/* Such as "valid-auc 0.912", after `lead`. The last series is the one that early stopping goes by,
 * and so comes first. */
static phrase describe_round(const char *lead, const gb_history *history, uint32_t round) {
    phrase made;
    size_t length = (size_t)snprintf(made.text, sizeof made.text, "%s", lead);
    for (uint32_t i = history->series_count; i-- > 0 && length < sizeof made.text;) {
        const double value = history->values[(size_t)round * history->series_count + i];
        if (isnan(value)) continue;
        length += (size_t)snprintf(made.text + length, sizeof made.text - length, "%s%s %.5g",
                                   length ? ", " : "", EXCERPT(history->names[i]), value);
    }
    return made;
}

void metrics_progress(const gb_progress *progress) {
    static uint64_t trials;
    if (progress->rounds_done == 0) {
        console_progress("choosing", ++trials, 0, "trial rounds");
        return;
    }
    if (trials > 0) console_end_progress(); /* The time left is judged from here on. */
    trials = 0;
    console_progress("training", progress->rounds_done, progress->rounds,
                     describe_round("rounds", &progress->latest, 0).text);
}

void metrics_report(const gb_model_info *model) {
    if (model->class_count > 0)
        console_note("objective", "%s, for %u classes", EXCERPT(model->objective),
                     model->class_count);
    else
        console_note("objective", "%s", EXCERPT(model->objective));
    for (uint32_t i = 0; i < model->names->attribute_count; i++) {
        const gb_attribute noted = model->names->attributes[i];
        if (strncmp(noted.key, SCHEMA_PREFIX, strlen(SCHEMA_PREFIX)) != 0)
            console_note("recorded", "%s = %s", EXCERPT(noted.key), EXCERPT(noted.value));
    }
    const gb_history *const history = &model->history;
    const uint32_t all = model->forest->tree_count / model->trees_per_round;
    const uint32_t rounds = model->best_rounds ? model->best_rounds : all;
    if (history->series_count > 0 && rounds > 0 && rounds <= history->rounds)
        console_note("metrics", "%s, at round %u of %u",
                     describe_round("", history, rounds - 1).text, rounds, history->rounds);
}

void metrics_tabulate(const gb_history *values, const gb_history *deviations, uint32_t first_round,
                      csv *lines) {
    csv_line(lines, (const char *const[]){"round", "metric", deviations ? "mean" : "value",
                                          deviations ? "deviation" : NULL, NULL});
    const size_t count = values->series_count;
    for (size_t round = first_round; round < values->rounds; round++)
        for (size_t series = 0; series < count; series++) {
            if (isnan(values->values[round * count + series])) continue;
            csv_number(lines, (double)(round + 1));
            csv_text(lines, span_of(values->names[series]));
            csv_number(lines, values->values[round * count + series]);
            if (deviations) csv_number(lines, deviations->values[round * count + series]);
            csv_end_line(lines);
        }
}
