// What writing to a store takes on a file system that several machines may have mounted.
#pragma once

#include "gen/base/error.h"

typedef enum {
    DISK_LOCAL,
    DISK_SHARED,        // processes on it share no memory, and its locks may not reach other machines
    DISK_WITHOUT_LOCKS, // the same, and its locks fail or exclude nobody
} Disk;

Disk disk_of(const char *folder);

// A writer's turn is a symbolic link that names the writer, since making one is atomic on any file system.
// It is taken over from a process of this machine that has died, and from any that stops renewing it.
bool turn_take(const char *link, double patience_s, Error *error);
void turn_renew(const char *link);
void turn_end(const char *link);
