#include "runtime/store/sharing.h"

#include "gen/base/clock.h"
#include "gen/base/file.h"
#include "gen/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { ABANDONED_AFTER_S = 30, RETRY_US = 5000 };

// statfs's numbers. FUSE and 9P count, since they hide what stands behind them.
static const uint32_t shared_file_systems[] = {
    0x6969,     // NFS
    0x0BD00BD0, // Lustre
    0x47504653, // GPFS
    0x19830326, // BeeGFS
    0x00C36400, // Ceph
    0xAAD7AAEA, // PanFS
    0x18031977, // WekaFS
    0x20030528, // OrangeFS
    0x01161970, // GFS2
    0x7461636F, // OCFS2
    0x5346414F, // OpenAFS
    0x6B414653, // the kernel's AFS
    0x517B,     // SMB
    0xFE534D42, // SMB2
    0xFF534D42, // CIFS
    0x01021997, // 9P
    0x65735546, // FUSE
};

// A lock of the process conflicts with one of the open file, so one process can test both ends.
static bool locks_exclude(const char *folder)
{
    char *path = path_join(folder, ".locks-XXXXXX");
    const int file = mkostemp(path, O_CLOEXEC);
    struct flock held = {.l_type = F_WRLCK}, rival = held;
    const bool exclude = file < 0 || (fcntl(file, F_SETLK, &held) == 0 &&
                                      (fcntl(file, F_OFD_GETLK, &rival) != 0 || rival.l_pid != 0));
    if (file >= 0) {
        close(file);
        unlink(path);
    }
    free(path);
    return exclude;
}

Disk disk_of(const char *folder)
{
    if (!locks_exclude(folder))
        return DISK_WITHOUT_LOCKS;
    struct statfs status = {0};
    statfs(folder, &status);
    for (size_t k = 0; k < COUNT_OF(shared_file_systems); k++)
        if ((uint32_t)status.f_type == shared_file_systems[k])
            return DISK_SHARED;
    return DISK_LOCAL;
}

typedef struct {
    char writer[HOST_NAME_MAX + 32]; // "PID HOST"
    struct timespec renewed;
} Holder;

static Holder holder_of(const char *link)
{
    Holder holder = {0};
    struct stat status;
    if (readlink(link, holder.writer, sizeof holder.writer - 1) > 0 && lstat(link, &status) == 0)
        holder.renewed = status.st_mtim;
    return holder;
}

static bool same_holder(const Holder *a, const Holder *b)
{
    return string_equal(a->writer, b->writer) && memcmp(&a->renewed, &b->renewed, sizeof a->renewed) == 0;
}

static bool died_here(const Holder *holder, const char *host)
{
    char *rest;
    const long process = strtol(holder->writer, &rest, 10);
    return *rest == ' ' && string_equal(rest + 1, host) && kill((pid_t)process, 0) != 0 && errno == ESRCH;
}

bool turn_take(const char *link, double patience_s, Error *error)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    char *writer = string_format("%d %s", (int)getpid(), host);
    const double started_s = clock_now_s();
    double seen_s = started_s; // by this machine's clock alone
    Holder seen = {0};
    int failure;
    while ((failure = symlink(writer, link) == 0 ? 0 : errno) == EEXIST &&
           clock_now_s() < started_s + patience_s) {
        const Holder holder = holder_of(link);
        seen_s = same_holder(&holder, &seen) ? seen_s : clock_now_s();
        seen = holder;
        if (died_here(&holder, host) || clock_now_s() > seen_s + ABANDONED_AFTER_S)
            unlink(link);
        usleep(RETRY_US);
    }
    free(writer);
    // A file system with no symbolic links, such as a Windows share, has locks that reach.
    return !failure || failure == EPERM || failure == EOPNOTSUPP || failure == ENOSYS ||
           error_set(error, ERROR_USAGE, "cannot make %s: %s", link,
                     failure == EEXIST ? "another writer keeps it" : strerror(failure));
}

void turn_renew(const char *link)
{
    utimensat(AT_FDCWD, link, NULL, AT_SYMLINK_NOFOLLOW);
}

void turn_end(const char *link)
{
    unlink(link);
}
