#include "compare.h"

#include "guard.h"

#include "gb_math.h"

#include <inttypes.h>

static const size_t type_sizes[] = {[CHECK_U8] = 1,  [CHECK_U32] = 4, [CHECK_I32] = 4,
                                    [CHECK_I64] = 8, [CHECK_F32] = 4, [CHECK_F64] = 8};

typedef struct item_text {
    char text[32];
} item_text;

static item_text show(check_type type, const void *items, size_t index) {
    union {
        uint8_t u8;
        uint32_t u32;
        int32_t i32;
        int64_t i64;
        float f32;
        double f64;
    } item, poison;
    memset(&poison, CHECK_POISON, sizeof poison);
    item = poison;
    memcpy(&item, (const char *)items + index * type_sizes[type], type_sizes[type]);

    item_text shown = {"unwritten"};
    if (type != CHECK_U8 && item.i64 == poison.i64) return shown;
    switch (type) {
    case CHECK_U8: snprintf(shown.text, sizeof shown.text, "%d", item.u8); break;
    case CHECK_U32: snprintf(shown.text, sizeof shown.text, "%" PRIu32, item.u32); break;
    case CHECK_I32: snprintf(shown.text, sizeof shown.text, "%" PRId32, item.i32); break;
    case CHECK_I64: snprintf(shown.text, sizeof shown.text, "%" PRId64, item.i64); break;
    case CHECK_F32: snprintf(shown.text, sizeof shown.text, "%.9g", item.f32); break;
    case CHECK_F64: snprintf(shown.text, sizeof shown.text, "%.17g", item.f64); break;
    }
    return shown;
}

static gb_status differs(check_trial *trial, const check_array *array, size_t index,
                         const void *expected, const void *found) {
    const item_text wanted = show(array->type, expected, index);
    const item_text given = show(array->type, found, index);
    if (array->rows == 1 && array->columns == 1)
        return CHECK_FAIL(trial, array->slot, "%s is %s, not %s", array->name, given.text,
                          wanted.text);
    return CHECK_FAIL(trial, array->slot, "%s at [%zu][%zu] is %s, not %s", array->name,
                      index / array->columns, index % array->columns, given.text, wanted.text);
}

gb_status check_equal(check_trial *trial, const check_array *array, const void *expected,
                      const void *found) {
    const size_t item_size = type_sizes[array->type];
    if (memcmp(expected, found, array->rows * array->columns * item_size) == 0) return GB_OK;
    size_t byte = 0;
    while (((const char *)expected)[byte] == ((const char *)found)[byte])
        byte++;
    return differs(trial, array, byte / item_size, expected, found);
}

gb_status check_close(check_trial *trial, const check_array *array, const float *expected,
                      const float *found, double tolerance, float least_scale) {
    const size_t count = array->rows * array->columns;
    float largest = least_scale;
    for (size_t index = 0; index < count; index++)
        largest = fmaxf(fabsf(expected[index]), largest);
    for (size_t index = 0; index < count; index++) {
        const bool unwritten = gb_float_bits(found[index]) == CHECK_POISON * 0x01010101U;
        if (!unwritten && fabs((double)found[index] - expected[index]) <= tolerance * largest)
            continue;
        check_describe(trial, ", at a scale of %g", largest);
        return differs(trial, array, index, expected, found);
    }
    return GB_OK;
}
