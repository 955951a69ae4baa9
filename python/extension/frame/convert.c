#include "frame/convert.h"

#include "gb_support.h"

#include <math.h>

enum { RUN_ROWS = 512 };

__extension__ typedef __int128 int128;

/* Consecutive values of one piece, at most RUN_ROWS. */
typedef struct run {
    const piece *from;
    int64_t first, count; /* Counted as the piece's arrays are. */
} run;

GB_INLINE double number_at(element type, const void *values, int64_t index) {
    int128 huge;
    switch (type) {
    case ELEMENT_BIT: return ((const uint8_t *)values)[index / 8] >> index % 8 & 1;
    case ELEMENT_INT8: return ITEM_AT(int8_t, values, index);
    case ELEMENT_UINT8: return ITEM_AT(uint8_t, values, index);
    case ELEMENT_INT16: return ITEM_AT(int16_t, values, index);
    case ELEMENT_UINT16: return ITEM_AT(uint16_t, values, index);
    case ELEMENT_INT32: return ITEM_AT(int32_t, values, index);
    case ELEMENT_UINT32: return ITEM_AT(uint32_t, values, index);
    case ELEMENT_INT64: return (double)ITEM_AT(int64_t, values, index);
    case ELEMENT_UINT64: return (double)ITEM_AT(uint64_t, values, index);
    case ELEMENT_FLOAT32: return ITEM_AT(float, values, index);
    case ELEMENT_FLOAT64: return ITEM_AT(double, values, index);
    case ELEMENT_INT128:
        huge = ITEM_AT(int128, values, index);
        return huge == (int64_t)huge ? (double)(int64_t)huge : (double)huge;
    default: return NAN;
    }
}

/* `type` is a constant, so that each has loops of its own. */
GB_INLINE void widen_as(element type, run rows, int64_t stride, double *restrict numbers) {
    const void *const values = rows.from->values;
    for (int64_t i = 0; stride == 1 && i < rows.count; i++)
        numbers[i] = number_at(type, values, rows.first + i);
    for (int64_t i = 0; stride != 1 && i < rows.count; i++)
        numbers[i] = number_at(type, values, (rows.first + i) * stride);
}

static void widen(const column *source, run rows, double *numbers) {
    const int64_t stride = source->stride;
    switch (source->type) {
    case ELEMENT_BIT: widen_as(ELEMENT_BIT, rows, 1, numbers); break;
    case ELEMENT_INT8: widen_as(ELEMENT_INT8, rows, stride, numbers); break;
    case ELEMENT_UINT8: widen_as(ELEMENT_UINT8, rows, stride, numbers); break;
    case ELEMENT_INT16: widen_as(ELEMENT_INT16, rows, stride, numbers); break;
    case ELEMENT_UINT16: widen_as(ELEMENT_UINT16, rows, stride, numbers); break;
    case ELEMENT_INT32: widen_as(ELEMENT_INT32, rows, stride, numbers); break;
    case ELEMENT_UINT32: widen_as(ELEMENT_UINT32, rows, stride, numbers); break;
    case ELEMENT_INT64: widen_as(ELEMENT_INT64, rows, stride, numbers); break;
    case ELEMENT_UINT64: widen_as(ELEMENT_UINT64, rows, stride, numbers); break;
    case ELEMENT_FLOAT32: widen_as(ELEMENT_FLOAT32, rows, stride, numbers); break;
    case ELEMENT_FLOAT64: widen_as(ELEMENT_FLOAT64, rows, stride, numbers); break;
    case ELEMENT_INT128: widen_as(ELEMENT_INT128, rows, 1, numbers); break;
    default: widen_as(ELEMENT_NULL, rows, 1, numbers); break;
    }
}

static void drop_equal(double marker, int64_t count, double *numbers) {
    for (int64_t i = 0; i < count; i++)
        numbers[i] = numbers[i] == marker ? NAN : numbers[i];
}

/* Without a branch, since which values are missing cannot be predicted. */
static void drop_missing(run rows, double *restrict numbers) {
    static const double addends[2] = {NAN, 0};
    const uint8_t *const present = rows.from->present, *const absent = rows.from->absent;
    for (int64_t i = 0; present && i < rows.count; i++) {
        const uint64_t bit = (uint64_t)(rows.first + i);
        numbers[i] += addends[present[bit / 8] >> bit % 8 & 1];
    }
    for (int64_t i = 0; absent && i < rows.count; i++)
        numbers[i] += addends[!absent[rows.first + i]];
}

static void rescale(double scale, int64_t count, double *numbers) {
    drop_equal((double)INT64_MIN, count, numbers);
    for (int64_t i = 0; scale > 1 && i < count; i++)
        numbers[i] /= scale;
    for (int64_t i = 0; scale < 0 && i < count; i++)
        numbers[i] *= -scale;
}

static bool is_exact(const column *source, run rows, const double *numbers) {
    if (source->type != ELEMENT_INT64 && source->type != ELEMENT_UINT64) return true;
    const void *const values = rows.from->values;
    const uint64_t safe = (uint64_t)1 << 53;
    const bool is_signed = source->type == ELEMENT_INT64;
    uint64_t reach = 0;
    for (int64_t i = 0; i < rows.count; i++)
        reach |=
            ITEM_AT(uint64_t, values, (rows.first + i) * source->stride) + (is_signed ? safe : 0);
    if (reach < (is_signed ? 2 * safe : safe)) return true;

    for (int64_t i = 0; i < rows.count; i++) {
        const uint64_t bits = ITEM_AT(uint64_t, values, (rows.first + i) * source->stride);
        if (!isnan(numbers[i]) && (int128)numbers[i] != (is_signed ? (int128)(int64_t)bits : bits))
            return false;
    }
    return true;
}

/* A code out of range, such as the -1 of pandas, is missing. */
static void decode(const conversion *self, run rows, double *restrict numbers) {
    const double *const entries = self->by_code + rows.from->first_code;
    const double limit = (double)(self->code_count - rows.from->first_code);
    for (int64_t i = 0; i < rows.count; i++)
        numbers[i] = numbers[i] >= 0 && numbers[i] < limit ? entries[(int64_t)numbers[i]] : NAN;
}

static bool convert_run(const conversion *self, run rows, double *numbers) {
    const column *const source = self->source;
    if (source->type >= ELEMENT_TEXT32) {
        vocabulary_find_texts(self->words, source->type, rows.from, rows.first, rows.count,
                              numbers);
        return true;
    }
    widen(source, rows, numbers);
    drop_missing(rows, numbers);
    if (source->type == ELEMENT_FLOAT32 && !isnan(self->marker))
        drop_equal(self->marker, rows.count, numbers);
    if (source->scale != 0) rescale(source->scale, rows.count, numbers);
    const bool exact = source->scale != 0 || is_exact(source, rows, numbers);
    if (self->by_code) decode(self, rows, numbers);
    if (self->words) vocabulary_find_numbers(self->words, rows.count, numbers);
    return exact;
}

static bool convert_narrow_run(const conversion *self, run rows, float *restrict values) {
    const column *const source = self->source;
    if (source->type == ELEMENT_FLOAT32 && source->stride == 1 && !self->words &&
        !rows.from->present && !rows.from->absent) {
        memcpy(values, (const char *)rows.from->values + rows.first * sizeof *values,
               rows.count * sizeof *values);
        return true;
    }
    double numbers[RUN_ROWS];
    const bool exact = convert_run(self, rows, numbers);
    for (int64_t i = 0; i < rows.count; i++)
        values[i] = (float)numbers[i];
    return exact;
}

static const piece *piece_of_row(const column *source, int64_t row) {
    const piece *found = source->pieces;
    for (int64_t count = source->piece_count; count > 1; count -= count / 2)
        found += found[count / 2].first_row <= row ? count / 2 : 0;
    return found;
}

bool convert(const conversion *self, int64_t first_row, int64_t count, gb_type type, void *values) {
    const piece *from = piece_of_row(self->source, first_row);
    bool exact = true;
    for (int64_t done = 0; done < count;) {
        from += first_row + done == from->first_row + from->rows;
        const int64_t row = first_row + done - from->first_row;
        const int64_t wanted = GB_MIN(count - done, RUN_ROWS);
        const run rows = {from, from->offset + row, GB_MIN(wanted, from->rows - row)};
        exact &= type == GB_FLOAT32 ? convert_narrow_run(self, rows, (float *)values + done)
                                    : convert_run(self, rows, (double *)values + done);
        done += rows.count;
    }
    return exact;
}
