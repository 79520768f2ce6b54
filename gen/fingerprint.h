// A fingerprint: every file that a spec's plans and binaries were made from, recorded as it is read, and
// every file that was looked for in vain. Files go by the names under which they were asked for, not by their
// places, so that fingerprints from different machines can be compared. docs/results.md lists the kinds.
#pragma once

#include "gen/base/key_set.h"
#include "gen/plan.h"

typedef enum {
    DEPENDENCY_SPEC,
    DEPENDENCY_TEMPLATE, // its Lua file
    DEPENDENCY_FILE, // what a user's file finds on the search path: imports, layouts, kernel files, preludes
    DEPENDENCY_SUPPORT, // the same for a shipped file, which looks in fewer folders
    DEPENDENCY_STUDY,   // a shipped spec, as an import
    DEPENDENCY_SOURCE,  // this and the next two are named from the spec's folder
    DEPENDENCY_DATA,
    DEPENDENCY_HEADER,
    DEPENDENCY_LIBRARY, // all that an #include reaches among the compiler's own headers
    DEPENDENCY_KINDS
} DependencyKind;

extern const char *const dependency_kind_names[DEPENDENCY_KINDS + 1]; // ends in NULL

typedef struct {
    DependencyKind kind;
    char *label;      // the kind and the name, such as "header fast.h"
    const char *name; // within the label
    Hash hash;        // of the contents; empty where there is no such file

    char *path; // NULL, or where a device worker will read it again
    Hash stamp;
} Dependency;

// It starts as `Fingerprint fingerprint = {0}`, and only grows.
typedef struct {
    Dependency *items;
    size_t count;
    KeySet labels;
    char *folder;        // the spec's
    const char *changed; // NULL, or the label of a file that was read twice, with different contents
} Fingerprint;

void fingerprint_add(Fingerprint *fingerprint, DependencyKind kind, const char *name, Hash hash);
void fingerprint_free(Fingerprint *fingerprint);

// For the kinds that are named from the spec's folder.
void fingerprint_add_path(Fingerprint *fingerprint, DependencyKind kind, const char *path, Hash hash);

// Adds what it lacks.
void fingerprint_extend(Fingerprint *fingerprint, const Fingerprint *other);

const Dependency *fingerprint_find(const Fingerprint *fingerprint, const char *label);

// The first dependency of `then` that `now` knows with other contents, or NULL. `matters` may be NULL for
// all.
typedef bool DependencyTest(const Dependency *dependency);
const Dependency *fingerprint_conflict(const Fingerprint *then, const Fingerprint *now,
                                       DependencyTest *matters);

// Fails if a file has changed under the work in hand. It costs one stat for each data file.
bool fingerprint_holds(Fingerprint *fingerprint, Error *error);

// Notes whether any fingerprint of this process, stored ones too, comes to hold the contents of `path`.
void fingerprint_watch(const char *path, Hash contents);
bool fingerprint_has_met(const char *path);

// An object of hashes by label, with null for a file that was not there.
json_t *fingerprint_json(const Fingerprint *fingerprint);
Fingerprint fingerprint_decode(const json_t *json);

// A variant's own part: its units, steps and buffers, with no path. It leaves out the reference, which --set
// may change for one and the same variant.
Hash plan_fingerprint(const Plan *plan);
