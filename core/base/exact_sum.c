#include "base/exact_sum.h"

void gb_exact_merge(gb_exact_sum *sum, const gb_exact_sum *other) {
    for (int i = 0; i < GB_EXACT_LIMBS; i++)
        sum->limbs[i] += other->limbs[i];
}

/* Carrying until each limb is within 2^31 of zero leaves little for the limbs to cancel. */
double gb_exact_value(const gb_exact_sum *sum) {
    double value = 0;
    int64_t carry = 0;
    for (int i = 0; i < GB_EXACT_LIMBS; i++) {
        const int64_t limb = sum->limbs[i] + carry;
        const int32_t kept = (int32_t)limb;
        carry = (limb - kept) / ((int64_t)1 << 32);
        value += ldexp(kept, 32 * i - 1075);
    }
    return value;
}
