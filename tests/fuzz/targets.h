/* One function for each parser. Each takes any bytes, goes on to use whatever it could read from
 * them, and aborts if a promise of the library is broken. */
#ifndef GB_FUZZ_TARGETS_H
#define GB_FUZZ_TARGETS_H

#include "gb.h"

typedef void fuzz_target(const uint8_t *bytes, size_t count);

fuzz_target fuzz_model, fuzz_import, fuzz_ubjson, fuzz_csv, fuzz_libsvm, fuzz_parameters;

/* Predicts, explains and exports; or returns false, if the model is so large that this would take
 * long. */
bool exercise(const gb_model *model);

void require(bool promise, const char *what);

/* Whether a call succeeded. It may refuse, but only with a reason that lies in its input. */
bool accepted(gb_status status, const gb_error *error);

#endif
