// What holds for the whole of one command: where files are, which devices to use, and who listens. The
// functions of this folder print nothing; they tell the listener.
#pragma once

#include "gen/spec.h"
#include "runtime/compile/pool.h"
#include "runtime/store/result.h"

typedef enum {
    NOTICE_NOTE,     // what the command is doing, or chose to do
    NOTICE_WARNING,  // something is probably not as the user meant it. The same one may come again
    NOTICE_PROBLEM,  // a part of the work failed, and the rest goes on
    NOTICE_OUTCOME,  // a part of the work is done
    NOTICE_ACTIVITY, // holds only until the next one; "" ends it
} NoticeKind;

typedef struct {
    const Run *run;  // as far as it has come
    double expected; // variants
    double limit_s;  // or 0
    double started_s;
} Progress;

// Either function may be NULL.
typedef struct {
    void (*notice)(void *context, NoticeKind kind, const char *text);
    void (*progress)(void *context, const Progress *progress); // often in a sweep, and with NULL at its end
    void *context;
} Listener;

// It borrows all that it points to.
typedef struct {
    const char *out;
    Strings folders;              // the start of the search path
    const char *backend, *device; // as --backend and --device take them; NULL for the first
    int64_t warp;                 // the emulator's
    int64_t jobs;                 // 0 for one a core
    double timeout_s;
    Strings command; // for a run's provenance
    Listener listener;
} Environment;

void notify(const Environment *environment, NoticeKind kind, const char *format, ...) PRINTF_LIKE(3);

// Loads a spec, and passes its warnings on.
Spec *environment_load(const Environment *environment, const SpecRequest *request, Error *error);

// The same, where a spec that names no kernel is an error.
Spec *environment_load_kernel(const Environment *environment, const SpecRequest *request, Error *error);

// Its cache is HEDDLE_CACHE, or `cache` under --out.
CompilePool *environment_pool(const Environment *environment, const Backend *backend, bool reproducible,
                              Error *error);

void notify_warnings(const Environment *environment, const Run *run); // those that its sweep left
