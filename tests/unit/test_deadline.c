// Time limits do not count a suspension.
#include "gen/base/deadline.h"
#include "runtime/process/worker.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static void a_silent_channel_runs_out_of_time(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    const double start_s = clock_now_s();
    assert_false(channel_ready(ends[0], 0.3));
    assert_true(clock_now_s() - start_s >= 0.3);
    close(ends[0]);
    close(ends[1]);
}

static void a_suspension_longer_than_the_limit_leaves_time(void **state)
{
    (void)state;
    const pid_t child = fork();
    if (!child) {
        Deadline deadline = deadline_after(0.5);
        raise(SIGSTOP);
        _exit(deadline_passed(&deadline));
    }
    int status;
    assert_int_equal(waitpid(child, &status, WUNTRACED), child);
    usleep(700000);
    kill(child, SIGCONT);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_silent_channel_runs_out_of_time),
                                       cmocka_unit_test(a_suspension_longer_than_the_limit_leaves_time)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
