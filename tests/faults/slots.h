// Puts a FAULT_SLOT before each fallible slot in the core's copy of one backend's table.
#ifndef GB_TESTS_SLOTS_H
#define GB_TESTS_SLOTS_H

#include "injection.h"
#include "support.h"

#include "gb_support.h"

#include <tuple>

inline gb_status slot_failure;

template <auto SLOT> struct Guard;

template <typename Group, typename... Arguments, gb_status (*Group::*SLOT)(Arguments...)>
struct Guard<SLOT> {
    static inline gb_status (*original)(Arguments...);

    static gb_status call(Arguments... arguments) {
        if (!fault_strikes(FAULT_SLOT)) return original(arguments...);
        gb_error *const error = std::get<gb_error *>(std::tuple(arguments...));
        return GB_FAIL(error, slot_failure, "the test made it fail");
    }

    static void put_in(const Group *group) {
        if (group && group->*SLOT)
            original = std::exchange(const_cast<Group *>(group)->*SLOT, call);
    }
};

template <auto... SLOTS, typename Group> void guard(const Group *group) {
    (Guard<SLOTS>::put_in(group), ...);
}

// Once in a process. device.count and device.describe have been called by then, as they are only
// once; the tests of selection fail those.
inline void guard_slots(const char *backend, gb_status failure) {
    const gb_plugin *table;
    int32_t ordinal;
    gb_error error;
    support::require(gb_backend_table(backend, &table, &ordinal, &error), error);
    slot_failure = failure;

    using memory = gb_memory_slots;
    using histogram = gb_histogram_slots;
    using split = gb_split_slots;
    using predict = gb_predict_slots;
    using shap = gb_shap_slots;
    using resident = gb_resident_slots;
    guard<&gb_device_slots::open, &gb_device_slots::synchronize>(table->device);
    guard<&memory::allocate, &memory::mirror, &memory::upload, &memory::download>(table->memory);
    guard<&gb_objective_slots::gradients, &gb_objective_slots::measure>(table->objective);
    guard<&histogram::create_bins, &histogram::bin, &histogram::list, &histogram::read_bins,
          &histogram::create_grower, &histogram::start, &histogram::build, &histogram::partition,
          &histogram::sum>(table->histogram);
    guard<&split::find, &split::read, &split::finish, &split::flush, &split::search>(table->split);
    guard<&predict::create, &predict::run, &predict::leaves>(table->predict);
    guard<&shap::create, &shap::run, &shap::create_method, &shap::approximate, &shap::interactions,
          &shap::interventional>(table->shap);
    guard<&resident::check, &resident::spread, &resident::cut, &resident::bin, &resident::fetch>(
        table->resident);
}

#endif
