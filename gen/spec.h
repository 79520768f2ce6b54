// A spec, loaded into a Lua sandbox of its own. It gives a variant space, and lowers each point of that space
// to a plan. Every error in a spec, a template or a layout is ERROR_USAGE, as "FILE:LINE: cause".
#pragma once

#include "gen/base/embedded.h"
#include "gen/fingerprint.h"
#include "gen/set.h"
#include "gen/space.h"

// Where specs, templates and layouts are looked for, after the spec's own folder.
typedef struct {
    char **folders; // --path, then HEDDLE_PATH
    size_t count;
    char *shipped;
} SearchPath;

bool search_path_init(SearchPath *path, const Strings *folders, Error *error);
void search_path_free(SearchPath *path);

// Files that replace a spec's fills and its `expect`, each as NAME=FILE.
typedef struct {
    Strings data, answers;
} GivenFiles;

// It borrows all that it points to.
typedef struct {
    const char *name; // a path, or a name to look for
    Strings folders;  // the start of the search path
    Overrides overrides;
    bool small; // the spec's `small` values replace those of its cases
    GivenFiles given;
    bool traced; // for spec_bundle alone: its Lua can follow sizes as symbols, and is slower for it
} SpecRequest;

typedef struct Spec Spec;

Spec *spec_load(const SpecRequest *request, Error *error);
void spec_free(Spec *spec);

typedef struct {
    const char *name, *about, *path;
    const char *hash;                                    // of its text and imports
    const char *rules_place, *args_place, *expect_place; // "FILE:LINE"
    bool hot;                                            // it asks for `cache = "hot"`
    bool has_kernel, has_metrics;
    bool automatic;   // its template chooses the axes
    json_t *measures; // NULL, or the names and units of its metrics, as a run's JSON has them
    Strings warnings;
    const json_t *given; // the request's `data` and `answers`, with absolute paths; NULL if it has none
    const json_t *json;  // all of these, to hand back to Lua
} SpecFacts;

const SpecFacts *spec_facts(const Spec *spec); // the spec owns them

// Sets what specs read as `device`; do so before using the space. `device` needs `arch` and `backend`; the
// facts that it lacks come from templates/targets.lua. Returns the whole table, which the spec owns.
// Under `auto` the axes' values and the rules follow the target, so earlier Points lose their meaning.
const json_t *spec_set_target(Spec *spec, const json_t *device, Error *error);

// That table, or NULL while there is no target.
const json_t *spec_target(const Spec *spec);

// Makes the space hold one variant in each of an array of `cases`, with no rules and no suggestions. With
// `full`, they stand in for that case as small ones do, and one that the spec fails on is skipped.
bool spec_restrict(Spec *spec, const json_t *axes, const json_t *cases, const json_t *full, Error *error);

// Calls a function of gen/lua/bundle.lua in a traced spec, and takes the reference to the argument.
json_t *spec_bundle(Spec *spec, const char *step, json_t *argument, Error *error);

// Loads a spec and sets its target.
Spec *spec_load_aimed(const SpecRequest *request, const json_t *device, Error *error);

const Space *spec_space(const Spec *spec);

// All that the spec has read so far. It owns it.
Fingerprint *spec_fingerprint(Spec *spec);

// Adds the present state of each file that an earlier fingerprint of this spec names.
void spec_look_again(Spec *spec, const Fingerprint *earlier);

typedef struct {
    char id[17];
    json_t *case_values, *axes; // by name, in the spec's order

    // After spec_lower, one of these two:
    char *skip_cause, *skip_reason; // why it cannot be done as labelled
    Plan *plan;
} Variant;

// Fills `variant` with the id and the values alone, which costs little.
void spec_label(const Spec *spec, const Point *point, Variant *variant);

// Fills all of `variant`. Free it with variant_free, even after an error.
bool spec_lower(Spec *spec, const Point *point, Variant *variant, Error *error);
void variant_free(Variant *variant);

// Finds the variant whose id starts with `id`.
bool spec_find(Spec *spec, const char *id, Point *point, Error *error);

// Renders a kernel file that belongs to no spec, such as the runtime's own, as a unit for the target.
bool spec_render(Spec *spec, const char *file, Unit *unit, Error *error);

// Gives the initial value of element `index` of a buffer: an integer or a float, by the buffer's type.
typedef bool ElementReader(void *context, const char *buffer, uint64_t index, Number *value, Error *error);

// Runs the spec's `expect` for some elements of one output. An error of `read` comes back unchanged.
bool spec_expect(Spec *spec, const Point *point, const char *buffer, const uint64_t *indices, size_t count,
                 ElementReader *read, void *context, Number *values, Error *error);

// Runs the `metrics` of the template and the spec over `readings` (the buffers that the plan `reads`, by
// name, as arrays). `time_us` is 0 with no time. Returns an object.
json_t *spec_metrics(Spec *spec, const Point *point, const json_t *readings, double time_us, Error *error);

// Calls the function `render` of a Lua module among `files`, on plain data and the spec's `args` at the
// point.
json_t *spec_call(Spec *spec, const Point *point, const Embedded *files, const char *module,
                  const json_t *argument, Error *error);
