/* Where a caller and one of its helper threads meet.
 *
 * The caller invites the helper to a loop, and recalls it when the tasks have run out. An
 * invitation that was not yet accepted is simply withdrawn, so a helper that the system has not
 * scheduled holds up nobody. Each side sees what the other wrote before handing over. */
#ifndef GB_OPENMP_SEAT_H
#define GB_OPENMP_SEAT_H

#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>

/* On cache lines of its own; processors fetch them in pairs. */
typedef struct seat {
    _Alignas(128) atomic_int state;
    sem_t wakes_helper, wakes_caller;
} seat;

/* Reads OMP_WAIT_POLICY. Call once, before any other of these. */
void seat_read_policy(void);

void seat_init(seat *self);

/* The caller's side. Recalling follows each invitation, and waits for a helper that accepted. */
void seat_invite(seat *self);
void seat_recall(seat *self);
void seat_dismiss(seat *self);

/* The helper's side. Waits for an invitation, after which seat_finish follows, or is false once the
 * helper has been dismissed. */
bool seat_accept(seat *self);
void seat_finish(seat *self);

/* sem_wait, undisturbed by signals. */
void semaphore_wait(sem_t *semaphore);

#endif
