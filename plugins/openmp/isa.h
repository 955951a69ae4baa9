/* The files in the folders below this one are compiled once for each instruction set, with GB_ISA
 * defined as its name and GB_VECTOR_BYTES as its width. The plugin publishes the groups of the best
 * one that the processor has. */
#ifndef GB_OPENMP_ISA_H
#define GB_OPENMP_ISA_H

#include "gb_plugin.h"

#define ISA_JOIN_(name, isa) name##_##isa
#define ISA_JOIN(name, isa) ISA_JOIN_(name, isa)

/* A name that is shared between files needs one copy for each instruction set. Its header says
 * `#define name PER_ISA(name)`. */
#define PER_ISA(name) ISA_JOIN(name, GB_ISA)

#define ISA_DECLARE_GROUPS(isa)                                                                    \
    extern const gb_objective_slots objective_slots_##isa;                                         \
    extern const gb_histogram_slots histogram_slots_##isa;                                         \
    extern const gb_split_slots split_slots_##isa;                                                 \
    extern const gb_predict_slots predict_slots_##isa;                                             \
    extern const gb_shap_slots shap_slots_##isa

ISA_DECLARE_GROUPS(baseline);
ISA_DECLARE_GROUPS(avx2);
ISA_DECLARE_GROUPS(avx512);

#endif
