/* One feature's contribution against its value: a scatter for numbers, and strips for categories.
 */
#include "gb_random.h"
#include "gb_support.h"
#include "report/plots.h"

#include <float.h>
#include <math.h>

enum { WIDTH = 436, HEIGHT = 266, TOP = 6, BOTTOM = HEIGHT - 40, MOST_STRIPS = 10 };

typedef struct panel {
    const report *facts;
    const specimen *sample;
    size_t count, feature;
    axis shares;
    double sorted[MOST_SAMPLED];
    size_t finite, missing;
} panel;

/* From -1 to 1. */
static double jitter(size_t row) {
    return 2 * gb_random_unit(2, row) - 1;
}

/* ---- Numbers -------------------------------------------------------------------------------- */

static void draw_missing(const panel *self, double x) {
    FILE *const page = self->facts->page;
    markup_label(page, x, BOTTOM + 12, "faint middle", "missing", NAME_LETTERS);
    markup_begin_dots(page, "missing");
    for (size_t i = 0; i < self->count; i++)
        if (isnan(self->sample[i].values[self->feature]))
            markup_dot(page, x + 12 * jitter(i),
                       axis_place(&self->shares, self->sample[i].shares[self->feature]));
    markup_end_dots(page);
}

/* An end of the axis leaves out the farthest hundredth, if those would squeeze the rest. */
static axis axis_of_values(const panel *self, double from, double to) {
    const size_t last = self->finite - 1, spared = self->finite / 100;
    const double low = self->sorted[spared], high = self->sorted[last - spared];
    const double reach = high > low ? (high - low) / 2 : INFINITY;
    return (axis){self->sorted[0] < low - reach ? low : self->sorted[0],
                  self->sorted[last] > high + reach ? high : self->sorted[last], from, to,
                  feed_type(self->facts->table, self->feature) == VALUE_DATE};
}

static void draw_scatter(panel *self) {
    enum { LEFT = 72, RIGHT = WIDTH - 24, MISSING_WIDTH = 56 };
    FILE *const page = self->facts->page;
    self->shares.from = BOTTOM - 4;
    self->shares.to = TOP;
    axis_draw_up(page, &self->shares, 5, LEFT, WIDTH);
    if (self->missing > 0) draw_missing(self, RIGHT);
    if (self->finite == 0) return;

    const axis values = axis_of_values(self, LEFT + 8, RIGHT - (self->missing ? MISSING_WIDTH : 0));
    axis_draw_across(page, &values, values.shows_dates ? 3 : 4, TOP, BOTTOM);
    markup_label(page, (values.from + values.to) / 2, BOTTOM + 30, "faint middle", "value",
                 NAME_LETTERS);
    fputs("<g transform='rotate(-90)'>", page);
    markup_label(page, -(TOP + BOTTOM) / 2.0, 4, "faint middle", "contribution", NAME_LETTERS);
    fputs("</g>\n", page);
    for (int beyond = 0; beyond <= 1; beyond++) {
        markup_begin_dots(page, beyond ? "beyond" : "s0");
        for (const specimen *row = self->sample; row < self->sample + self->count; row++) {
            const double value = row->values[self->feature];
            if (!isnan(value) && (value < values.low || value > values.high) == beyond)
                markup_dot(page, axis_place(&values, value),
                           axis_place(&self->shares, row->shares[self->feature]));
        }
        markup_end_dots(page);
    }
}

/* ---- Categories ----------------------------------------------------------------------------- */

/* `common` indexes the sorted values. The strips after its own are for the rest, and the missing.
 */
static size_t strip_of(const panel *self, const leaders *common, size_t row) {
    const double value = self->sample[row].values[self->feature];
    size_t strip = 0;
    while (strip < common->count && self->sorted[common->indices[strip]] != value)
        strip++;
    return strip + (isnan(value) ? 1 : 0);
}

static leaders commonest_values(const panel *self) {
    leaders common = {0};
    for (size_t first = 0, end = 0; first < self->finite; first = end) {
        while (end < self->finite && self->sorted[end] == self->sorted[first])
            end++;
        leaders_offer(&common, MOST_STRIPS, first, (double)(end - first));
    }
    return common;
}

static void draw_strip(const panel *self, const leaders *common, size_t strip, double mean,
                       double y, double height) {
    FILE *const page = self->facts->page;
    const bool is_rest = strip == common->count, is_missing = strip > common->count;
    const double value = strip < common->count ? self->sorted[common->indices[strip]] : NAN;
    markup_label(page, self->shares.from - 10, y, is_rest || is_missing ? "faint end" : "end",
                 is_rest ? "(all others)" : plot_value(self->facts, self->feature, value).text, 19);
    markup_begin_dots(page, is_missing ? "missing" : "category");
    for (size_t i = 0; i < self->count; i++)
        if (strip_of(self, common, i) == strip)
            markup_dot(page, axis_place(&self->shares, self->sample[i].shares[self->feature]),
                       y + height * jitter(i));
    markup_end_dots(page);
    const double x = axis_place(&self->shares, mean);
    markup_line(page, "mark", x, y - height - 3, x, y + height + 3);
}

static void draw_strips(panel *self) {
    const leaders common = commonest_values(self);
    double sums[MOST_STRIPS + 2] = {0}, counts[MOST_STRIPS + 2] = {0};
    for (size_t i = 0; i < self->count; i++) {
        const size_t strip = strip_of(self, &common, i);
        sums[strip] += self->sample[i].shares[self->feature];
        counts[strip]++;
    }
    /* Categories go by falling mean and numbers by rising value, with the rest at the foot. */
    const bool by_mean = plot_is_categorical(self->facts, self->feature);
    leaders order = {0};
    for (size_t strip = 0; strip < common.count; strip++)
        leaders_offer(&order, MOST_LEADERS, strip,
                      by_mean ? sums[strip] / counts[strip] - self->shares.low + FLT_MIN
                              : (double)(self->finite - common.indices[strip]));
    for (size_t strip = common.count; strip < common.count + 2; strip++)
        if (counts[strip] > 0) order.indices[order.count++] = strip;

    self->shares.from = 150;
    self->shares.to = WIDTH - 24;
    axis_draw_across(self->facts->page, &self->shares, 4, TOP, BOTTOM);
    markup_label(self->facts->page, (self->shares.from + self->shares.to) / 2, BOTTOM + 30,
                 "faint middle", "contribution", NAME_LETTERS);
    for (size_t line = 0; line < order.count; line++) {
        const size_t strip = order.indices[line];
        const double pitch = (BOTTOM - TOP) / (double)order.count;
        draw_strip(self, &common, strip, sums[strip] / counts[strip],
                   TOP + ((double)line + 0.5) * pitch, fmin(pitch / 4, 14));
    }
}

/* A scatter would draw a few numbers as lines. */
static bool has_few_values(const panel *self) {
    enum { FEW = 5 };
    return commonest_values(self).count <= FEW;
}

void plot_dependence(const report *facts, size_t output, size_t feature) {
    panel self = {facts, digest_sample(facts->summary, output), facts->summary->sampled, feature};
    self.finite = plot_sorted_values(facts, feature, self.sorted);
    for (size_t i = 0; i < self.count; i++) {
        axis_cover(&self.shares, self.sample[i].shares[feature]);
        self.missing += isnan(self.sample[i].values[feature]) ? 1 : 0;
    }
    markup_drawing(facts->page, WIDTH, HEIGHT, "Dependence");
    (plot_is_categorical(facts, feature) || has_few_values(&self) ? draw_strips
                                                                  : draw_scatter)(&self);
    fputs("</svg>\n", facts->page);
}
