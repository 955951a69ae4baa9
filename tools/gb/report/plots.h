/* The drawings of a report, and what they share. */
#ifndef GB_REPORT_PLOTS_H
#define GB_REPORT_PLOTS_H

#include "report/axis.h"
#include "report/digest.h"
#include "report/markup.h"
#include "report/wording.h"

typedef struct report {
    FILE *page;
    const settings *given;
    const subject *model;
    const feed *table;
    const digest *summary;
    uint64_t background_rows;
} report;

enum { PLOT_WIDTH = 900, NAME_EDGE = 200, NAME_LETTERS = 28, MOST_LEADERS = 20, SHADES = 7 };

/* The indices with the largest sizes above zero, the largest first. All zeros is an empty one. */
typedef struct leaders {
    size_t count;
    size_t indices[MOST_LEADERS];
    double sizes[MOST_LEADERS];
} leaders;

/* Keeps up to `most`. Of two that tie, the one offered first leads. */
void leaders_offer(leaders *best, size_t most, size_t index, double size);

/* By mean magnitude. An `output` past the last stands for all of them together. */
leaders plot_leaders(const report *facts, size_t output, size_t most);

const char *plot_name(const report *facts, size_t feature);

/* Whether a feature's values have no order, or are only true and false. */
bool plot_is_categorical(const report *facts, size_t feature);

/* A value as the table has it. */
excerpt plot_value(const report *facts, size_t feature, double value);

/* Writes the sampled values of a feature that are finite, rising, and returns their number. */
size_t plot_sorted_values(const report *facts, size_t feature, double values[MOST_SAMPLED]);

void plot_importance(const report *facts, size_t most);
void plot_beeswarm(const report *facts, size_t output, size_t most);
void plot_dependence(const report *facts, size_t output, size_t feature);
void plot_waterfall(const report *facts, const specimen *row);

#endif
