/* Telling the format of a model from its first bytes. */
#ifndef GB_FORMATS_RECOGNISE_H
#define GB_FORMATS_RECOGNISE_H

#include "base/string_list.h"

/* Enough of a file to recognise it by. */
enum { GB_RECOGNISED_BY = 4096 };

typedef enum gb_syntax {
    GB_SYNTAX_OWN, /* Or else nothing known, which the reader of our own format reports. */
    GB_SYNTAX_JSON,
    GB_SYNTAX_UBJSON,
    GB_SYNTAX_LIGHTGBM,
} gb_syntax;

/* Fails, with the way to convert it, for a format that is known but not read. */
GB_MUST_USE gb_status gb_recognise(gb_span content, gb_syntax *syntax, gb_error *error);

/* Text without the byte order mark and the white space that it may begin with. */
gb_span gb_skip_preamble(gb_span text);

#endif
