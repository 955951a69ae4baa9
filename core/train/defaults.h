/* The parameters that the library chooses when they are not given; docs/defaults.md has the rules.
 */
#ifndef GB_TRAIN_DEFAULTS_H
#define GB_TRAIN_DEFAULTS_H

#include "params/text.h"
#include "train/session.h"

enum { GB_MOST_CHOICES = 7, GB_MOST_CHOSEN_ROUNDS = 3000 };

/* Whether gb_train is to choose the rounds by a rehearsal on rows that it holds out itself. */
bool gb_defaults_need_rehearsal(const gb_session *session);

/* Settles what follows from the table's shape and the other parameters. `stops_itself` is whether
 * training will measure rows that it does not learn from. */
GB_MUST_USE gb_status gb_defaults_settle(gb_session *session, bool stops_itself, gb_error *error);

/* The rounds without improvement after which more are unlikely to help. */
uint32_t gb_defaults_patience(double learning_rate);

/* What was chosen, as a model's attributes. */
typedef struct gb_choices {
    uint32_t count;
    gb_attribute attributes[GB_MOST_CHOICES];
    char values[GB_MOST_CHOICES][GB_LONGEST_VALUE];
} gb_choices;

void gb_defaults_list(gb_choices *choices, const gb_session *session);
bool gb_defaults_own(const char *key);

#endif
