/* The model file, which docs/model-format.md describes: a header, arrays as they lie in memory, and
 * a checksum. */
#ifndef GB_MODEL_FORMAT_H
#define GB_MODEL_FORMAT_H

#include "model/model.h"

/* The first bytes of a file, which are enough to tell what it is and how long it should be. */
enum { GB_FORMAT_OPENING = 24 };

/* `available` is how many bytes there are at `opening`. The first says whether they begin as our
 * files do, so far as they go. */
bool gb_format_is_own(const void *opening, size_t available);
GB_MUST_USE gb_status gb_format_recognise(const void *opening, size_t available,
                                          uint64_t *file_bytes, gb_error *error);

GB_MUST_USE gb_status gb_format_check_length(uint64_t bytes, uint64_t expected, gb_error *error);

/* Checks that an image is whole and undamaged. */
GB_MUST_USE gb_status gb_format_verify(const void *image, size_t bytes, gb_error *error);

/* Lays out `info` as the image of an empty model, taking its names from `names` and those of its
 * history from `series`. The checksum is left to gb_format_seal. */
GB_MUST_USE gb_status gb_format_write(gb_model *model, const gb_model_info *info,
                                      const gb_name_store *names, const gb_strings *series,
                                      gb_error *error);
void gb_format_seal(gb_model *model);

/* Points the model's description into its image. What that describes is yet to be validated. */
GB_MUST_USE gb_status gb_format_read(gb_model *model, gb_error *error);

#endif
