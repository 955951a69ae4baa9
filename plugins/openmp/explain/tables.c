/* Looks a block's rows up in a background's tables. */
#include "explain/interventional.h"
#include "vector/doubles.h"

enum { STRIPS = BLOCK_ROWS / GB_VECTOR_BYTES };

/* Each row's pattern, as a low and a high byte. */
typedef struct patterns {
    words bytes[2][STRIPS];
} patterns;

/* Gathers a bitmap for each bit of the patterns, and transposes them. */
static void find_patterns(const credit_job *job, const gb_table *table, bool wide,
                          patterns *found) {
    const gb_question *const questions = job->plans->background->questions;
    bitmap *const bits = (bitmap *)found;
    for (int bit = 0; bit < 2 * STRIPS; bit++)
        bits[bit] = (bitmap){0};
    for (uint32_t index = table->first_question; index < table[1].first_question; index++) {
        const gb_question question = questions[index];
        bits[__builtin_ctz(question.if_left | question.if_right)] |=
            job->lefts[question.test] ^ -(uint32_t)!question.if_left;
    }
    bitmaps_transpose(found->bytes[0]);
    if (wide) bitmaps_transpose(found->bytes[1]);
}

/* For a table that is small enough to look up by permutes. `features` is a constant. */
GB_INLINE void look_up_few(const credit_job *job, const gb_table *table, const patterns *found,
                           int features) {
    const gb_background_plan *const plan = job->plans->background;
    const uint32_t *const slots = plan->slots + table->first_slot;
    const float *const rests = plan->entries + table->rests;
    const float *const totals = plan->entries + table->totals;
    for (uint32_t row = 0; row < job->rows; row += LANES) {
        const ints pattern = ints_from_bytes((const uint8_t *)found->bytes[0] + row);
        const floats total = floats_lookup(totals, features + 1, pattern);
        for (int feature = 0; feature < features; feature++)
            doubles_add(job->credits + (size_t)slots[feature] * job->stride + row,
                        total - floats_lookup(rests, features + 1, pattern | 2 << feature));
    }
}

GB_INLINE floats gather(const float *entries, const size_t *at, size_t bit) {
    floats found;
#pragma GCC unroll 16
    for (int lane = 0; lane < LANES; lane++)
        found[lane] = entries[at[lane] | bit];
    return found;
}

static void look_up_many(const credit_job *job, const gb_table *table, const patterns *found) {
    const gb_background_plan *const plan = job->plans->background;
    const uint32_t *const slots = plan->slots + table->first_slot;
    const uint32_t *const end = plan->slots + table[1].first_slot;
    const float *const rests = plan->entries + table->rests;
    const uint8_t *const low = (const uint8_t *)found->bytes[0];
    const uint8_t *const high = (const uint8_t *)found->bytes[1];
    const size_t stride = job->stride;
    for (size_t row = 0; row < job->rows; row += LANES) {
        size_t at[LANES], bit = 2;
#pragma GCC unroll 16
        for (int lane = 0; lane < LANES; lane++)
            at[lane] = low[row + lane] | (size_t)high[row + lane] << 8;
        const floats total = gather(plan->entries + table->totals, at, 0);
        double *const credits = job->credits + row;
        for (const uint32_t *slot = slots; slot < end; slot++, bit *= 2)
            doubles_add(credits + *slot * stride, total - gather(rests, at, bit));
    }
}

void tables_add(const credit_job *job) {
    enum { MOST_FEW = LANES == 16 ? 7 : LANES == 8 ? 4 : 0 }; /* As floats_lookup has it. */
    const gb_background_plan *const plan = job->plans->background;
    const gb_table *const end = plan->tables + plan->table_starts[job->ranks.end];
    for (const gb_table *table = plan->tables + plan->table_starts[job->ranks.first]; table < end;
         table++) {
        const uint32_t features = table[1].first_slot - table->first_slot;
        patterns found;
        find_patterns(job, table, features > 7, &found);
        switch (features > MOST_FEW ? 0 : features) {
        case 1: look_up_few(job, table, &found, 1); break;
        case 2: look_up_few(job, table, &found, 2); break;
        case 3: look_up_few(job, table, &found, 3); break;
        case 4: look_up_few(job, table, &found, 4); break;
        case 5: look_up_few(job, table, &found, 5); break;
        case 6: look_up_few(job, table, &found, 6); break;
        case 7: look_up_few(job, table, &found, 7); break;
        default: look_up_many(job, table, &found);
        }
    }
}
