// The datasets that a worker keeps for the case at hand, the most recently used first.
#pragma once

#include "gen/base/key_set.h"
#include "runtime/worker/inbox.h"
#include "runtime/worker/modules.h"

enum { DATASETS_KEPT = 6 };

typedef struct Datasets Datasets;

typedef struct {
    Dataset dataset;
    Runnable maker; // the variant that it was made for, which it points into
    Datasets *owner;
    bool used;         // a variant has run on it
    bool check_tested; // and `weak_check` is known
    Caution weak_check;
    KeySet passed; // the variants, each with the modules that it ran in
} KeptDataset;

struct Datasets {
    DeviceContext *context;
    Modules *modules;
    Inbox *inbox;
    KeptDataset *kept[DATASETS_KEPT];
    size_t count;
    Hash case_key;
};

// Forgets those of any other case.
void datasets_enter_case(Datasets *datasets, const Hash *case_key);

// Finds or makes a variant's dataset. If there is no room, the cause is CAUSE_MEMORY and `*needed_bytes` is
// set. To make room, the most recently used one goes last.
KeptDataset *datasets_get(Datasets *datasets, const Runnable *variant, bool unjudged, uint64_t *needed_bytes,
                          Error *error);

KeptDataset *datasets_find(const Datasets *datasets, const Hash *data_key); // or NULL

// Forgets them all, since a variant may have damaged them.
void datasets_clear(Datasets *datasets);

// For when the modules are unloaded, and with them what set-up steps left in their variables.
void datasets_forget_set_up(Datasets *datasets);
