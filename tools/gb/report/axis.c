#include "report/axis.h"

#include "report/markup.h"
#include "report/wording.h"

#include <math.h>

void axis_cover(axis *scale, double value) {
    if (!isfinite(value)) return;
    scale->low = fmin(scale->low, value);
    scale->high = fmax(scale->high, value);
}

double axis_place(const axis *scale, double value) {
    const double half_range = scale->high / 2 - scale->low / 2;
    const double part = half_range > 0 ? (value / 2 - scale->low / 2) / half_range : 0.5;
    return scale->from + fmin(fmax(part, 0), 1) * (scale->to - scale->from);
}

enum { MOST_TICKS = 20, DAY = 86400, HOUR = 3600 };

typedef struct tick {
    double value;
    wording label;
} tick;

/* At multiples of one, two or five times a power of ten; for dates, of that many days or hours. */
static int find_ticks(const axis *scale, int wanted, tick ticks[MOST_TICKS]) {
    const double rough = scale->high / wanted - scale->low / wanted;
    const bool with_hours = rough < DAY;
    const double time_unit = with_hours ? HOUR : DAY, unit = scale->shows_dates ? time_unit : 1;
    const double power = unit * pow(10, floor(log10(rough / unit)));
    const double step =
        power * (1 + (rough > 1.5 * power) + 3 * (rough > 3 * power) + 5 * (rough > 7 * power));
    wording (*const word_time)(double) = with_hours ? wording_of_hour : wording_of_date;
    int count = 0;
    for (; count < (step > 0 ? MOST_TICKS : 1); count++) {
        const double value = step > 0 ? (ceil(scale->low / step) + count) * step : scale->low;
        if (!(value <= scale->high + step / 1e6)) break;
        ticks[count] = (tick){value, (scale->shows_dates ? word_time : wording_in_full)(value)};
    }
    return count;
}

static const char *style_of(const tick *mark) {
    return mark->value == 0 ? "zero" : "grid";
}

void axis_draw_across(FILE *page, const axis *scale, int count, double top, double bottom) {
    tick ticks[MOST_TICKS];
    count = find_ticks(scale, count, ticks);
    for (const tick *mark = ticks; mark < ticks + count; mark++) {
        const double x = axis_place(scale, mark->value);
        markup_line(page, style_of(mark), x, top, x, bottom);
        markup_label(page, x, bottom + 12, "faint middle", mark->label.text, sizeof(wording));
    }
}

void axis_draw_up(FILE *page, const axis *scale, int count, double left, double right) {
    tick ticks[MOST_TICKS];
    count = find_ticks(scale, count, ticks);
    for (const tick *mark = ticks; mark < ticks + count; mark++) {
        const double y = axis_place(scale, mark->value);
        markup_line(page, style_of(mark), left, y, right, y);
        markup_label(page, left - 6, y, "faint end", mark->label.text, sizeof(wording));
    }
}
