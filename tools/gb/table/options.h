/* What a user may say about how a table is written. Whatever is zero is worked out from the file.
 */
#ifndef GB_TABLE_OPTIONS_H
#define GB_TABLE_OPTIONS_H

#include "text/dictionary.h"

typedef enum date_order { DATES_UNDECIDED, DATES_DAY_FIRST, DATES_MONTH_FIRST } date_order;

typedef struct table_options {
    const char *encoding; /* As iconv names it; NULL for UTF-8. */
    char delimiter, decimal_mark;
    date_order dates;
    bool header, no_header;
    uint32_t skipped_lines;
    dictionary missing_words; /* Besides the usual ones. */
} table_options;

#endif
