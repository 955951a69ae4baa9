// Threads that are joined by gb_workers.
#ifndef GB_TESTS_MEETING_H
#define GB_TESTS_MEETING_H

#include "support.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace support {

// Where the threads meet. An exchange is in two halves: all put their parts down, then all take
// the result.
class Meeting {
public:
    explicit Meeting(uint32_t count) : workers(count), seats(count) {}

    gb_workers seat(uint32_t rank, bool abandons) {
        seats[rank] = {this, rank};
        return {sizeof(gb_workers),           rank,        workers, sum, gather,
                abandons ? abandon : nullptr, &seats[rank]};
    }

    size_t sums = 0, summed_values = 0;

private:
    struct Seat {
        Meeting *meeting;
        uint32_t rank;
    };

    gb_status exchange(size_t words, const std::function<void()> &put,
                       const std::function<void()> &take, gb_error *error) {
        std::unique_lock<std::mutex> lock(mutex);
        if (arrived == 0) table.assign(words, 0);
        if (table.size() != words) stop(GB_ERROR_IO, {"the exchanges differ in length"});
        for (const auto *half : {&put, &take}) {
            if (status == GB_OK) (*half)();
            const size_t before = halves;
            if (++arrived == workers) arrived = 0, halves++, changed.notify_all();
            changed.wait(lock, [&] { return halves != before || status != GB_OK; });
        }
        if (status != GB_OK) *error = cause;
        return status;
    }

    void stop(gb_status code, const gb_error &why) {
        if (status == GB_OK) status = code, cause = why;
        changed.notify_all();
    }

    static gb_status sum(void *context, int64_t *values, size_t count, gb_error *error) {
        const Seat &own = *static_cast<Seat *>(context);
        Meeting &all = *own.meeting;
        const auto put = [&] {
            std::transform(values, values + count, all.table.begin(), all.table.begin(),
                           std::plus<>());
            if (own.rank == 0) all.sums++, all.summed_values += count;
        };
        return all.exchange(
            count, put, [&] { std::copy_n(all.table.begin(), count, values); }, error);
    }

    static gb_status gather(void *context, void *bytes, const uint64_t *starts, gb_error *error) {
        const Seat &own = *static_cast<Seat *>(context);
        Meeting &all = *own.meeting;
        const size_t first = starts[own.rank], length = starts[all.workers];
        const auto put = [&] {
            memcpy(reinterpret_cast<char *>(all.table.data()) + first,
                   static_cast<char *>(bytes) + first, starts[own.rank + 1] - first);
        };
        return all.exchange(
            length / 8 + 1, put, [&] { memcpy(bytes, all.table.data(), length); }, error);
    }

    static void abandon(void *context, gb_status code, const gb_error *why) {
        Meeting &all = *static_cast<Seat *>(context)->meeting;
        const std::lock_guard<std::mutex> lock(all.mutex);
        all.stop(code, *why);
    }

    uint32_t workers, arrived = 0;
    size_t halves = 0;
    std::vector<Seat> seats;
    std::vector<int64_t> table;
    gb_status status = GB_OK;
    gb_error cause = {};
    std::mutex mutex;
    std::condition_variable changed;
};

using Job = std::function<std::string(const gb_workers &)>;
using Results = std::vector<std::string>;

// What each worker returns, or "failed: " and the cause.
inline Results run(Meeting &meeting, uint32_t count, const Job &job, bool abandons) {
    Results results(count);
    std::vector<std::thread> threads;
    threads.reserve(count);
    for (uint32_t rank = 0; rank < count; rank++)
        threads.emplace_back([&, workers = meeting.seat(rank, abandons)] {
            try {
                results[workers.rank] = job(workers);
            } catch (const Failure &failure) {
                results[workers.rank] = std::string("failed: ") + failure.what();
            }
        });
    for (std::thread &thread : threads)
        thread.join();
    return results;
}

inline Results run(uint32_t count, const Job &job, bool abandons = false) {
    Meeting meeting(count);
    return run(meeting, count, job, abandons);
}

} // namespace support

#endif
