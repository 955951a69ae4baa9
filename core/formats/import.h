/* Reading other libraries' models; see docs/other-models.md. */
#ifndef GB_FORMATS_IMPORT_H
#define GB_FORMATS_IMPORT_H

#include "formats/recognise.h"
#include "gb.h"

/* Refuses a file of another library that is longer than the limit. */
GB_MUST_USE gb_status gb_import_check_length(uint64_t bytes, gb_error *error);

/* `syntax` is what gb_recognise said of `content`, and not our own. */
GB_MUST_USE gb_status gb_import(gb_syntax syntax, gb_span content, gb_model **model,
                                gb_error *error);

#endif
