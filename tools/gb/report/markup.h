/* Pieces of HTML and SVG. A user's text goes into a page only through markup_text. */
#ifndef GB_REPORT_MARKUP_H
#define GB_REPORT_MARKUP_H

#include <stdio.h>

/* Escapes `text`, and cuts it short at about the width of `most` letters. */
void markup_text(FILE *page, const char *text, int most);

/* Opens a drawing, to be closed with "</svg>". */
void markup_drawing(FILE *page, int width, int height, const char *description);

/* `style` is a list of the page's classes. Text that is cut short shows in full on hovering. */
void markup_label(FILE *page, double x, double y, const char *style, const char *text, int most);
void markup_line(FILE *page, const char *style, double x, double y, double to_x, double to_y);
void markup_bar(FILE *page, const char *style, double x, double to_x, double y);

/* Dots of one style share a path, which costs some ten bytes a dot. */
void markup_begin_dots(FILE *page, const char *style);
void markup_dot(FILE *page, double x, double y);
void markup_end_dots(FILE *page);

#endif
