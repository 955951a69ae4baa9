/* A report on explained rows: one page, which runs no script and fetches nothing. */
#ifndef GB_REPORT_PAGE_H
#define GB_REPORT_PAGE_H

#include "report/plots.h"

/* The digest has at least one row. A failure to write is left in the stream. */
void page_write(const report *facts);

#endif
