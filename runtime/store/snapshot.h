// A copy in memory of a store's files, as they stood at one instant. Every reader works on one. SQLite's own
// readers write beside the file and rely on locks: where those do not reach the writer's machine, they take
// a live store for an abandoned one, and fold its log away.
#pragma once

#include "gen/base/error.h"

typedef struct Snapshot Snapshot;

// Writes nothing, and needs no lock.
Snapshot *snapshot_take(const char *path, Error *error);
void snapshot_free(Snapshot *snapshot); // takes NULL too

// The name of an SQLite VFS in which any database is the copy, with its log or journal.
const char *snapshot_vfs(const Snapshot *snapshot);
