#include "train/objectives.h"

#include "gb_support.h"
#include "params/words.h"

static const gb_objective_info objectives[] = {
    {"reg:squarederror", "reg:linear regression l2 squared_error", GB_OBJECTIVE_SQUARED_ERROR,
     GB_LINK_IDENTITY, GB_LABELS_NUMBERS},
    {"reg:logistic", "cross_entropy", GB_OBJECTIVE_LOGISTIC, GB_LINK_LOGISTIC, GB_LABELS_FRACTIONS},
    {"binary:logistic", "binary", GB_OBJECTIVE_LOGISTIC, GB_LINK_LOGISTIC, GB_LABELS_TWO_CLASSES},
    {"multi:softprob", "multi:softmax multiclass softmax", GB_OBJECTIVE_SOFTMAX, GB_LINK_SOFTMAX,
     GB_LABELS_CLASSES},
};

const gb_objective_info *gb_objective_find(const char *name) {
    for (size_t i = 0; i < GB_COUNT_OF(objectives); i++)
        if (gb_words_find(objectives[i].name, name) || gb_words_find(objectives[i].aliases, name))
            return &objectives[i];
    return NULL;
}
