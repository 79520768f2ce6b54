// For LD_PRELOAD: makes every disk look as a cluster's may. SHARED_DISK lists what to pretend:
//   unseen   locks are granted, and no other process sees them
//   refused  locks fail
//   nfs      statfs says NFS
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

static bool pretends(const char *word)
{
    const char *words = getenv("SHARED_DISK");
    return words && strstr(words, word);
}

int fcntl(int fd, int cmd, ...)
{
    va_list rest;
    va_start(rest, cmd);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    const bool asks = cmd == F_GETLK || cmd == F_OFD_GETLK;
    const bool locks = asks || cmd == F_SETLK || cmd == F_SETLKW || cmd == F_OFD_SETLK || cmd == F_OFD_SETLKW;
    if (locks && pretends("refused")) {
        errno = ENOLCK;
        return -1;
    }
    if (locks && pretends("unseen")) {
        if (asks)
            ((struct flock *)argument)->l_type = F_UNLCK;
        return 0;
    }
    int (*real)(int, int, ...);
    *(void **)&real = dlsym(RTLD_NEXT, "fcntl");
    return real(fd, cmd, argument);
}

int fcntl64(int fd, int cmd, ...) __attribute__((alias("fcntl")));

int statfs(const char *file, struct statfs *buf)
{
    int (*real)(const char *, struct statfs *);
    *(void **)&real = dlsym(RTLD_NEXT, "statfs");
    const int failure = real(file, buf);
    if (pretends("nfs"))
        buf->f_type = NFS_SUPER_MAGIC;
    return failure;
}
