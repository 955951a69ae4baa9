/* LambdaMART: a logistic loss on each pair of a group's rows whose labels differ, weighted by what
 * exchanging the two would do to the metric. These passes follow those of gb_ranks.h.
 *
 * Each row adds up its own side of its pairs, so no two items write to one place. A row at the top
 * is paired with its whole group and any other with the top alone, so the work is linear. */
#ifndef GB_PAIRS_H
#define GB_PAIRS_H

#include "gb_pointwise.h"
#include "gb_random.h"
#include "gb_ranks.h"

/* More columns of the scratch buffer. */
enum {
    GB_PAIR_ODDS = GB_RANK_SCORES + 1, /* e^(margin - the group's best), where the sort is done. */
    GB_PAIR_WORTHS = GB_RANK_COLUMNS,  /* MAP: see gb_pair_change. */
    GB_PAIR_GRADIENTS,
    GB_PAIR_HESSIANS,
    GB_PAIR_EFFORTS, /* The sum of the magnitudes of a row's pulls. */
    GB_PAIR_FACTORS, /* For each group: first its metric's, then its normalisation. */
    GB_PAIR_COLUMNS,
};

/* For one place. The floor on the odds keeps their squares normal. */
GB_INLINE void gb_pair_prepare_row(const gb_view *view, uint32_t place) {
    const double *const scores = gb_rank_scores(view, 0);
    const double behind =
        scores[place] - scores[gb_places_of(view, gb_group_at(view, place)).first];
    gb_view_column(view, GB_PAIR_ODDS)[place] = gb_exp(GB_MAX(behind, -300));
    view->row_places[gb_rank_rows(view, 0)[place]] = place;
    gb_rank_value(view, place);
}

/* Gives the number of relevant rows. */
GB_INLINE double gb_pair_prepare_map(const gb_view *view, gb_places group) {
    double hits = 0, reciprocals = 0;
    for (uint32_t place = group.first; place < group.end; place++) {
        const double discount = gb_view_column(view, GB_RANK_DISCOUNTS)[place - group.first];
        const double gain = gb_view_column(view, GB_RANK_GAINS)[place];
        gb_view_column(view, GB_PAIR_WORTHS)[place] = hits * discount - reciprocals;
        hits += gain;
        reciprocals += gain * discount;
    }
    return hits;
}

GB_INLINE void gb_pair_prepare_group(const gb_view *view, gb_objective objective, uint32_t group) {
    const gb_places places = gb_places_of(view, group);
    double best = 1;
    if (objective == GB_OBJECTIVE_RANK_NDCG) best = gb_rank_ideal(view, places);
    if (objective == GB_OBJECTIVE_RANK_MAP) best = gb_pair_prepare_map(view, places);
    gb_view_column(view, GB_PAIR_FACTORS)[group] = best > 0 ? 1 / best : 0;
}

/* ---- One pair ------------------------------------------------------------------------------- */

/* What all of one row's pairs share. */
typedef struct gb_pairing {
    const double *scores, *odds, *gains, *discounts, *worths;
    size_t own;
    double factor;
    double distance_weight, least_damping; /* A pair counts less the further apart it is. */
} gb_pairing;

/* How far an exchange would move the metric, before the group's factor. In MAP the relevant row
 * changes its own precision and that of each relevant row that it passes; with the worth of a place
 * as above, those changes telescope. */
GB_INLINE double gb_pair_change(gb_objective objective, const gb_pairing *pairing, size_t other) {
    const size_t own = pairing->own;
    const double gain = pairing->gains[own] - pairing->gains[other];
    if (objective == GB_OBJECTIVE_RANK_PAIRWISE) return gain != 0 ? 1 : 0;
    const double discount = pairing->discounts[own] - pairing->discounts[other];
    if (objective == GB_OBJECTIVE_RANK_NDCG) return fabs(gain * discount);
    const double rising = gain * discount < 0 ? discount : 0;
    return fabs(gain * (pairing->worths[own] - pairing->worths[other] + rising));
}

/* Each is at most 100 in magnitude. The hessian is doubled because both rows take a step. */
GB_INLINE gb_derivatives gb_pair_derive(gb_objective objective, const gb_pairing *pairing,
                                        size_t other) {
    const double ours = pairing->odds[pairing->own], theirs = pairing->odds[other];
    const double distance = fabs(pairing->scores[pairing->own] - pairing->scores[other]);
    const double damping = distance * pairing->distance_weight + pairing->least_damping;
    const double both = ours + theirs;
    const double share = /* The change is often zero, which a GPU is slow to divide. */
        gb_pair_change(objective, pairing, other) * (pairing->factor / (both * both * damping));
    const bool better = pairing->gains[pairing->own] > pairing->gains[other];
    return gb_derivatives_of((better ? -theirs : ours) * both * share, 2 * ours * theirs * share);
}

/* ---- One row's pairs ------------------------------------------------------------------------ */

typedef struct gb_pulls {
    double gradient, hessian, effort;
} gb_pulls;

/* A term below 256 in units of 2^-43, of which GB_PAIR_BATCH fit in an int64_t. */
GB_INLINE int64_t gb_pair_units(double term) {
    return (int64_t)(gb_double_bits(term + 0x1.8p9) - gb_double_bits(0x1.8p9));
}

enum { GB_PAIR_BATCH = 4096 };

typedef struct gb_pull_units {
    int64_t gradient, hessian, effort;
} gb_pull_units;

/* The other row's are the same, but for the sign of the gradient. */
GB_INLINE gb_pull_units gb_pair_in_units(gb_objective objective, const gb_pairing *pairing,
                                         size_t other) {
    const gb_derivatives pair = gb_pair_derive(objective, pairing, other);
    const gb_pull_units units = {gb_pair_units(pair.gradient), gb_pair_units(pair.hessian),
                                 gb_pair_units(fabs(pair.gradient))};
    return units;
}

GB_INLINE gb_pull_units gb_pull_units_add(gb_pull_units a, gb_pull_units b) {
    const gb_pull_units sum = {a.gradient + b.gradient, a.hessian + b.hessian, a.effort + b.effort};
    return sum;
}

GB_INLINE gb_pulls gb_pulls_add(gb_pulls pull, gb_pull_units batch) {
    pull.gradient += (double)batch.gradient * 0x1p-43;
    pull.hessian += (double)batch.hessian * 0x1p-43;
    pull.effort += (double)batch.effort * 0x1p-43;
    return pull;
}

/* A batch is added up in integers, and so may be in any order. */
GB_INLINE gb_pulls gb_pulls_of_all(gb_objective objective, const gb_pairing *pairing,
                                   gb_places others) {
    gb_pulls pull = {0, 0, 0};
    for (size_t first = others.first; first < others.end; first += GB_PAIR_BATCH) {
        const size_t end = GB_MIN(first + GB_PAIR_BATCH, (size_t)others.end);
        gb_pull_units batch = {0, 0, 0};
        for (size_t other = first; other < end; other++)
            batch = gb_pull_units_add(batch, gb_pair_in_units(objective, pairing, other));
        pull = gb_pulls_add(pull, batch);
    }
    return pull;
}

/* The first place in gb_examples.order whose label is below `label`, or equal if that may be. */
GB_INLINE uint32_t gb_pair_bound(const gb_view *view, gb_places places, double label, bool equal) {
    while (places.first < places.end) {
        const uint32_t middle = places.first + (places.end - places.first) / 2;
        const double found = view->labels[view->order[middle]];
        if (found < label || (equal && found == label))
            places.end = middle;
        else
            places.first = middle + 1;
    }
    return places.first;
}

/* The places in gb_examples.order of the group's rows that have the label of `row`. */
GB_INLINE gb_places gb_pair_peers(const gb_view *view, gb_places group, uint32_t row) {
    const gb_places peers = {gb_pair_bound(view, group, view->labels[row], true),
                             gb_pair_bound(view, group, view->labels[row], false)};
    return peers;
}

GB_INLINE uint32_t gb_pair_rivals(gb_places group, gb_places peers) {
    return (group.end - group.first) - (peers.end - peers.first);
}

/* Stands for a draw in which every row picks rivals and both rows of a pair are pulled. A row
 * cannot know who picked it, so it picks twice as many and weighs each by the chance of that. */
GB_INLINE gb_pulls gb_pulls_of_drawn(const gb_view *view, gb_objective objective,
                                     const gb_pairing *pairing, gb_places group, uint32_t row) {
    const gb_places peers = gb_pair_peers(view, group, row);
    const uint32_t rivals = gb_pair_rivals(group, peers);
    const uint64_t key = gb_random(view->key, view->first_row + row);
    gb_pulls pull = {0, 0, 0};
    for (uint32_t draw = 0; rivals > 0 && draw < 2 * view->loss.drawn_pairs; draw++) {
        const uint32_t pick = group.first + (uint32_t)((gb_random(key, draw) >> 32) * rivals >> 32);
        const uint32_t rival =
            view->order[pick < peers.first ? pick : pick + peers.end - peers.first];
        const double theirs = gb_pair_rivals(group, gb_pair_peers(view, group, rival));
        const double weight = (1 + rivals / theirs) / 2;
        const gb_derivatives pair = gb_pair_derive(objective, pairing, view->row_places[rival]);
        pull.gradient += weight * pair.gradient;
        pull.hessian += weight * pair.hessian;
    }
    return pull;
}

GB_INLINE gb_pairing gb_pairing_of(const gb_view *view, uint32_t number, uint32_t place) {
    const gb_places group = gb_places_of(view, number);
    const double *const scores = gb_rank_scores(view, 0);
    const bool damped =
        view->loss.normalises_scores && scores[group.first] != scores[group.end - 1];
    const gb_pairing pairing = {
        scores,
        gb_view_column(view, GB_PAIR_ODDS),
        gb_view_column(view, GB_RANK_GAINS),
        gb_view_column(view, GB_RANK_DISCOUNTS) - group.first, /* So that places index it. */
        gb_view_column(view, GB_PAIR_WORTHS),
        place,
        gb_view_column(view, GB_PAIR_FACTORS)[number],
        damped ? 1.0 : 0.0,
        damped ? 0.01 : 1.0,
    };
    return pairing;
}

GB_INLINE gb_pulls gb_pulls_on(const gb_view *view, gb_objective objective, uint32_t place) {
    const uint32_t row = gb_rank_rows(view, 0)[place], number = gb_group_of(view, row);
    const gb_places group = gb_places_of(view, number);
    const gb_pairing pairing = gb_pairing_of(view, number, place);
    if (view->loss.drawn_pairs > 0) return gb_pulls_of_drawn(view, objective, &pairing, group, row);
    const gb_places top = gb_places_within(group, group.first, view->loss.top);
    return gb_pulls_of_all(objective, &pairing, place < top.end ? group : top);
}

GB_INLINE void gb_pulls_note(const gb_view *view, uint32_t place, gb_pulls pull) {
    gb_view_column(view, GB_PAIR_GRADIENTS)[place] = pull.gradient;
    gb_view_column(view, GB_PAIR_HESSIANS)[place] = pull.hessian;
    gb_view_column(view, GB_PAIR_EFFORTS)[place] = pull.effort;
}

/* For one place. */
GB_INLINE void gb_pair_pull(const gb_view *view, gb_objective objective, uint32_t place) {
    gb_pulls pull = {0, 0, 0};
    if (gb_view_weight(view, view->order[place]) > 0) pull = gb_pulls_on(view, objective, place);
    gb_pulls_note(view, place, pull);
}

/* Brings a group's total effort down to its logarithm, so that large groups do not drown others. */
GB_INLINE double gb_pair_normalisation(const gb_view *view, gb_places group) {
    if (!view->loss.normalises_groups) return 1;
    if (view->loss.drawn_pairs > 0) return 1.0 / view->loss.drawn_pairs;
    double effort = 0;
    for (uint32_t place = group.first; place < group.end; place++)
        effort += gb_view_column(view, GB_PAIR_EFFORTS)[place];
    return effort > 0 ? gb_log1p(effort) / (GB_LOG_TWO * effort) : 1;
}

GB_INLINE void gb_pair_normalise(const gb_view *view, uint32_t group) {
    gb_view_column(view, GB_PAIR_FACTORS)[group] =
        gb_pair_normalisation(view, gb_places_of(view, group));
}

/* After the passes. */
GB_INLINE gb_derivatives gb_derive_ranking(const gb_view *view, size_t row) {
    const uint32_t place = view->row_places[row];
    const double factor = gb_view_column(view, GB_PAIR_FACTORS)[gb_group_of(view, row)];
    return gb_derivatives_of(gb_view_column(view, GB_PAIR_GRADIENTS)[place] * factor,
                             gb_view_column(view, GB_PAIR_HESSIANS)[place] * factor);
}

#endif
