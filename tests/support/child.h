// Tests that need a process of their own.
#ifndef GB_TESTS_CHILD_H
#define GB_TESTS_CHILD_H

#include <gtest/gtest.h>

#include <functional>
#include <sys/wait.h>
#include <unistd.h>

/* Runs `body` in a child, which is killed if it hangs. */
inline pid_t start_child(const std::function<void()> &body, unsigned seconds = 60) {
    fflush(nullptr);
    const pid_t child = fork();
    if (child != 0) return child;
    alarm(seconds);
    EXPECT_NO_THROW(body());
    fflush(nullptr);
    _exit(testing::Test::HasFailure());
}

inline void expect_child_passes(pid_t child) {
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0) << "the child failed, crashed or hung";
}

inline void in_child(const std::function<void()> &body) {
    expect_child_passes(start_child(body));
}

#endif
