// Arrays of billions of items that take little memory.
#ifndef GB_TESTS_MAPPING_H
#define GB_TESTS_MAPPING_H

#include <cerrno>
#include <cstdint>
#include <sys/mman.h>
#include <system_error>
#include <unistd.h>

// Zeros, of which only the pages that are written take memory.
template <class T> class Mapping {
public:
    explicit Mapping(int64_t count)
        : bytes(count * sizeof(T)), items(map(nullptr, bytes, PRIVATE, -1)) {
        madvise(items, bytes, MADV_NOHUGEPAGE);
    }
    Mapping(const Mapping &) = delete;
    ~Mapping() {
        munmap(items, bytes);
    }

    T *data() const {
        return items;
    }
    T &operator[](int64_t index) const {
        return items[index];
    }

    // Makes the first `times` stretches of `period` items, which are whole pages, one memory.
    void repeat(int64_t period, int64_t times) {
        const int file = memfd_create("repeated", 0);
        require(file >= 0 && ftruncate(file, static_cast<off_t>(period * sizeof(T))) == 0);
        for (int64_t time = 0; time < times; time++)
            map(items + time * period, period * sizeof(T), REPEATED, file);
        close(file);
    }

private:
    static constexpr int PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    static constexpr int REPEATED = MAP_SHARED | MAP_FIXED | MAP_POPULATE;

    static void require(bool success) {
        if (!success) throw std::system_error(errno, std::generic_category());
    }
    static T *map(T *place, size_t length, int flags, int file) {
        void *const memory = mmap(place, length, PROT_READ | PROT_WRITE, flags, file, 0);
        require(memory != MAP_FAILED);
        return static_cast<T *>(memory);
    }

    size_t bytes;
    T *items;
};

#endif
