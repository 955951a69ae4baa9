/* The cuts of a whole table, from exact ranks in a sample of its rows. */
#ifndef GB_DATA_CUTS_H
#define GB_DATA_CUTS_H

#include "data/sample.h"
#include "params/params.h"

/* The bin of a feature's commonest value, and the part of the sample that had another value. */
typedef struct gb_usual {
    uint32_t bin;
    float other_share;
    bool categorical;
} gb_usual;

/* All zeros is empty. After a failure too, it is to be cleared. */
typedef struct gb_survey {
    gb_cuts cuts;
    gb_usual *usual; /* [feature] */
} gb_survey;

/* `sample` is finished. A categorical feature is cut between every two categories. `levels` may be
 * NULL. */
GB_MUST_USE gb_status gb_survey_make(gb_survey *survey, const gb_sample *sample, uint32_t features,
                                     const gb_levels *levels, const gb_params *params,
                                     gb_error *error);

/* The same, made on a device. The sample is in place, and has rows. */
GB_MUST_USE gb_status gb_survey_on_device(gb_survey *survey, const gb_sample *sample,
                                          const gb_residence *residence, const gb_levels *levels,
                                          const gb_params *params, gb_error *error);

GB_MUST_USE gb_status gb_survey_copy(gb_survey *survey, const gb_survey *source, gb_error *error);
void gb_survey_clear(gb_survey *survey);

#endif
