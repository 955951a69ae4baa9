/* MPICH's launcher listens on every interface, and has no option against it. mpirun-local preloads
 * this into it, so that it listens on loopback instead. */
#undef _GNU_SOURCE /* Under which bind takes a union. */
#define _DEFAULT_SOURCE

#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved.
__attribute__((visibility("default"))) int bind(int socket, const struct sockaddr *address,
                                                socklen_t length) {
    if (address->sa_family != AF_INET) return (int)syscall(SYS_bind, socket, address, length);
    struct sockaddr_in narrowed = *(const struct sockaddr_in *)address;
    narrowed.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return (int)syscall(SYS_bind, socket, &narrowed, sizeof narrowed);
}
