// Another user of the first GPU's memory, whoever made the GPU.
#ifndef GB_TESTS_RIVAL_H
#define GB_TESTS_RIVAL_H

#include "support.h"

#include <cstring>

class Rival {
public:
    Rival() {
        int32_t ordinal = 0;
        support::require(gb_backend_table("gpu", &table, &ordinal, &error), error);
        support::require(table->device->open(ordinal, &device, &error), error);
    }
    Rival(const Rival &) = delete;
    ~Rival() {
        for (gb_buffer *const buffer : buffers)
            table->memory->release(device, buffer);
        table->device->close(device);
    }

    // The refusal ends "and 123 are free".
    size_t free_bytes() {
        take(TOO_MUCH);
        return std::stoull(std::strstr(error.message, " and ") + std::strlen(" and "));
    }

    void take_all_but(size_t spared) {
        const bool spares = spared > 0 && take(spared);
        for (size_t bytes = TOO_MUCH; bytes > 0;)
            if (!take(bytes)) bytes /= 2;
        if (!spares) return;
        table->memory->release(device, buffers.front());
        buffers.erase(buffers.begin());
    }

private:
    bool take(size_t bytes) {
        gb_buffer *buffer = nullptr;
        const gb_status status = table->memory->allocate(device, bytes, &buffer, &error);
        if (status == GB_ERROR_MEMORY) return false;
        support::require(status, error);
        buffers.push_back(buffer);
        return true;
    }

    static constexpr size_t TOO_MUCH = size_t{1} << 42;
    const gb_plugin *table = nullptr;
    gb_device *device = nullptr;
    std::vector<gb_buffer *> buffers;
    gb_error error = {""};
};

#endif
