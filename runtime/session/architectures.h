// The architectures that --arch names, each checked with its vendor's compiler and with that compiler's pool.
#pragma once

#include "runtime/session/environment.h"

typedef struct {
    const Backend *backend;
    CompilePool *pool; // reproducible
    Strings names;     // in the order given, once each
} Vendor;

typedef struct {
    Vendor *vendors; // in the order in which they are first named
    size_t count;
} Architectures;

// `list` has commas between names; `all` stands for all that the installed compilers support.
// Close `architectures` even after an error.
bool architectures_open(const Environment *environment, const char *list, Architectures *architectures,
                        Error *error);
void architectures_close(Architectures *architectures);
