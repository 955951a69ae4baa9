/* The scale of a drawing, and its grid. */
#ifndef GB_REPORT_AXIS_H
#define GB_REPORT_AXIS_H

#include <stdbool.h>
#include <stdio.h>

/* Maps values from `low` to `high` onto places from `from` to `to`. All zeros covers only zero. */
typedef struct axis {
    double low, high, from, to;
    bool shows_dates;
} axis;

void axis_cover(axis *scale, double value);

/* A value beyond either end is placed at that end. */
double axis_place(const axis *scale, double value);

/* Draw about `count` labelled grid lines: upright ones for the first, level ones for the second. */
void axis_draw_across(FILE *page, const axis *scale, int count, double top, double bottom);
void axis_draw_up(FILE *page, const axis *scale, int count, double left, double right);

#endif
