/* A dot for each sampled row and leading feature, piled up where they crowd. */
#include "gb_route.h"
#include "gb_support.h"
#include "report/plots.h"

#include <math.h>

enum { ROW_HEIGHT = 40, LEGEND_HEIGHT = 30, PILE_WIDTH = 4, LAYER_DOTS = 150 };
enum { SHADE_CATEGORY = SHADES, SHADE_MISSING, SHADE_COUNT };

static const char *const shade_styles[SHADE_COUNT] = {"s0", "s1", "s2",       "s3",     "s4",
                                                      "s5", "s6", "category", "missing"};

typedef struct dot {
    double x;
    int level, shade;
} dot;

/* By a value's place among the different ones, so that outliers do not wash the others out. */
static void shade_dots(const report *facts, size_t feature, dot *dots) {
    double values[MOST_SAMPLED];
    const size_t count = plot_sorted_values(facts, feature, values);
    uint32_t different = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || values[i] != values[different - 1]) values[different++] = values[i];

    const specimen *const drawn = digest_sample(facts->summary, 0);
    for (size_t i = 0; i < facts->summary->sampled; i++) {
        const double value = drawn[i].values[feature];
        const double below = gb_bin_find(values, different, value) - 1.0;
        const double part = different > 1 ? fmin(below / (different - 1), 1) : 0.5;
        dots[i].shade = (int)lround(part * (SHADES - 1));
        if (plot_is_categorical(facts, feature) &&
            feed_type(facts->table, feature) != VALUE_BOOLEAN)
            dots[i].shade = SHADE_CATEGORY;
        if (isnan(value)) dots[i].shade = SHADE_MISSING;
    }
}

/* Returns the distance between the levels of a pile. */
static double pile_dots(const specimen *drawn, size_t count, size_t feature, const axis *scale,
                        dot *dots) {
    int heights[PLOT_WIDTH / PILE_WIDTH] = {0}, highest = 1;
    for (size_t i = 0; i < count; i++) {
        dots[i].x = axis_place(scale, drawn[i].shares[feature]);
        const int height = ++heights[(int)dots[i].x / PILE_WIDTH];
        dots[i].level = height % 2 ? height / 2 : -height / 2;
        highest = GB_MAX(highest, height);
    }
    return fmin(3, (ROW_HEIGHT - 8.0) / highest);
}

/* The shades take turns, in layers, so that none hides the others. */
static void draw_swarm(const report *facts, size_t output, size_t feature, const axis *scale,
                       double y) {
    const size_t count = facts->summary->sampled;
    dot dots[MOST_SAMPLED];
    shade_dots(facts, feature, dots);
    const double spacing =
        pile_dots(digest_sample(facts->summary, output), count, feature, scale, dots);
    for (size_t first = 0; first < count; first += LAYER_DOTS)
        for (size_t turn = 0; turn < SHADE_COUNT; turn++) {
            const int shade = (int)((turn + 4 * (first / LAYER_DOTS)) % SHADE_COUNT);
            bool begun = false;
            for (size_t i = first; i < GB_MIN(first + LAYER_DOTS, count); i++) {
                if (dots[i].shade != shade) continue;
                if (!begun) markup_begin_dots(facts->page, shade_styles[shade]);
                begun = true;
                markup_dot(facts->page, dots[i].x, y + dots[i].level * spacing);
            }
            if (begun) markup_end_dots(facts->page);
        }
}

static void draw_legend(FILE *page, double y) {
    static const double places[SHADE_COUNT] = {400, 412, 424, 436, 448, 460, 472, 560, 660};
    for (int shade = 0; shade < SHADE_COUNT; shade++) {
        char style[32];
        snprintf(style, sizeof style, "key %s", shade_styles[shade]);
        markup_begin_dots(page, style);
        markup_dot(page, places[shade], y);
        markup_end_dots(page);
    }
    markup_label(page, places[0] - 10, y, "faint end", "Value of the feature: low", NAME_LETTERS);
    markup_label(page, places[SHADES - 1] + 10, y, "faint", "high", NAME_LETTERS);
    markup_label(page, places[SHADE_CATEGORY] + 10, y, "faint", "a category", NAME_LETTERS);
    markup_label(page, places[SHADE_MISSING] + 10, y, "faint", "missing", NAME_LETTERS);
}

void plot_beeswarm(const report *facts, size_t output, size_t most) {
    const leaders best = plot_leaders(facts, output, most);
    const specimen *const drawn = digest_sample(facts->summary, output);
    axis scale = {.from = NAME_EDGE + 20, .to = PLOT_WIDTH - 30};
    for (size_t i = 0; i < best.count; i++)
        for (size_t row = 0; row < facts->summary->sampled; row++)
            axis_cover(&scale, drawn[row].shares[best.indices[i]]);

    FILE *const page = facts->page;
    const int bottom = LEGEND_HEIGHT + (int)best.count * ROW_HEIGHT;
    markup_drawing(page, PLOT_WIDTH, bottom + 40, "Beeswarm");
    draw_legend(page, 10);
    axis_draw_across(page, &scale, 8, LEGEND_HEIGHT, bottom);
    markup_label(page, (scale.from + scale.to) / 2, bottom + 30, "faint middle", "contribution",
                 NAME_LETTERS);
    for (size_t i = 0; i < best.count; i++) {
        const double y = LEGEND_HEIGHT + ((double)i + 0.5) * ROW_HEIGHT;
        markup_label(page, NAME_EDGE, y, "end", plot_name(facts, best.indices[i]), NAME_LETTERS);
        draw_swarm(facts, output, best.indices[i], &scale, y);
    }
    fputs("</svg>\n", page);
}
