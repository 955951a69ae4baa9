/* Dates, with or without a time of day. */
#ifndef GB_TABLE_DATE_H
#define GB_TABLE_DATE_H

#include "text/span.h"

typedef enum date_result { DATE_INVALID, DATE_VALID, DATE_SHORT_YEAR } date_result;

/* Gives the seconds since 1970 began in UTC, which is the zone of a time that names none.
 * `day_first` decides forms such as 01/02/2024; other forms have one reading. */
date_result date_parse(span text, bool day_first, double *seconds);

#endif
