#include "runtime/process/worker.h"

#include "gen/base/deadline.h"
#include "gen/base/interrupt.h"
#include "gen/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int spawn(pid_t *pid, const char *role, int channel)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, channel, WORKER_CHANNEL);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    // What a kernel or a vendor library prints must not land in `--json -`.
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    char *arguments[] = {"heddle", "--worker", (char *)role, NULL};
    // This path still names the running program after a rebuild has replaced its file.
    const int failure = posix_spawn(pid, "/proc/self/exe", &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

bool worker_start(Worker *worker, const char *role, Error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set(error, ERROR_FAILED, "cannot start a %s worker: %s", role, strerror(errno));
    const int failure = spawn(&worker->pid, role, ends[1]);
    close(ends[1]);
    worker->channel = ends[0];
    if (!failure)
        return true;
    close(ends[0]);
    *worker = (Worker){0};
    return error_set(error, ERROR_FAILED, "cannot start a %s worker: %s", role, strerror(failure));
}

bool worker_fork(Worker *worker, void (*body)(const void *context), const void *context)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    const pid_t pid = fork();
    if (pid == 0) {
        setpgid(0, 0);
        dup2(ends[1], WORKER_CHANNEL);
        closefrom(WORKER_CHANNEL + 1);
        worker_enter();
        body(context);
        _exit(0);
    }
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    setpgid(pid, pid); // whichever of the two runs first, worker_kill finds the group
    *worker = (Worker){pid, ends[0]};
    return true;
}

void worker_kill(const Worker *worker)
{
    if (worker->pid)
        kill(-worker->pid, SIGKILL);
}

WorkerEnd worker_stop(Worker *worker)
{
    WorkerEnd end = {0};
    if (!worker->pid)
        return end;
    worker_kill(worker);
    int status = 0;
    while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    close(worker->channel);
    *worker = (Worker){0};
    if (WIFSIGNALED(status)) {
        end.signal = WTERMSIG(status);
        snprintf(end.text, sizeof end.text, "signal %d (%s)", end.signal, strsignal(end.signal));
    } else {
        snprintf(end.text, sizeof end.text, "exit status %d", WEXITSTATUS(status));
    }
    return end;
}

// The parent's end of the channel closes however the parent ends, even while this worker is deep in a call.
static void *follow_parent(void *unused)
{
    struct pollfd channel = {.fd = WORKER_CHANNEL, .events = POLLRDHUP};
    while (poll(&channel, 1, -1) < 0 && errno == EINTR)
        continue;
    kill(0, SIGKILL);
    return unused;
}

void worker_enter(void)
{
    fcntl(WORKER_CHANNEL, F_SETFD, FD_CLOEXEC);
    signal(SIGTTOU, SIG_IGN);                       // it writes to the terminal from a background group
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); // variants are expected to crash
    pthread_t thread;
    if (getpgrp() == getpid() && pthread_create(&thread, NULL, follow_parent, NULL) == 0)
        pthread_detach(thread);
}

static bool send_all(int channel, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        const ssize_t sent = send(channel, (const char *)bytes + done, length - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(sent, 0);
    }
    return true;
}

static bool receive_all(int channel, uint64_t length, Text *into)
{
    char chunk[1 << 16];
    while (length) {
        const ssize_t got = recv(channel, chunk, MIN(length, sizeof chunk), 0);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return false;
        if (into)
            text_add(into, chunk, (size_t)got);
        length -= (size_t)got;
    }
    return true;
}

bool channel_send(int channel, const json_t *message, const void *bytes, size_t length)
{
    char *json = json_dumps(message, JSON_COMPACT | JSON_ENCODE_ANY);
    if (!json)
        return false;
    const uint64_t lengths[2] = {strlen(json), length};
    Text head = {0};
    text_add(&head, lengths, sizeof lengths);
    text_append(&head, json);
    const bool ok = send_all(channel, head.data, head.length) && send_all(channel, bytes, length);
    text_free(&head);
    free(json);
    return ok;
}

json_t *channel_receive(int channel, Text *bytes)
{
    uint64_t lengths[2];
    Text head = {0};
    json_t *message = NULL;
    if (receive_all(channel, sizeof lengths, &head)) {
        memcpy(lengths, head.data, sizeof lengths);
        if (receive_all(channel, lengths[0], &head) && receive_all(channel, lengths[1], bytes))
            message = json_loadb(head.data + sizeof lengths, lengths[0], JSON_DECODE_ANY, NULL);
    }
    text_free(&head);
    return message;
}

bool channel_ready(int channel, double timeout_s)
{
    Deadline deadline = deadline_after(timeout_s);
    struct pollfd wanted = {.fd = channel, .events = POLLIN};
    do {
        const double wait_s = fmax(0, fmin(deadline.left_s, DEADLINE_LONGEST_GAP_S / 2));
        if (poll(&wanted, 1, (int)ceil(wait_s * 1e3)) > 0)
            return true;
    } while (!deadline_passed(&deadline) && !interrupt_signal);
    return false;
}
