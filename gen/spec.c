// The C side of a spec. The work is done by gen/lua/; this file carries plain data to and from it.
#include "gen/spec_state.h"

#include "gen/base/interrupt.h"
#include "gen/base/memory.h"
#include "gen/convert.h"
#include "gen/host.h"

#include <stdio.h>
#include <string.h>

enum { MAX_FIND_POINTS = 50 * 1000 * 1000 };

typedef struct {
    Spec *spec;
    const char *entry;
    const json_t *argument;
    const Point *point;
    json_t *result;
} Call;

static int run_call(lua_State *lua)
{
    Call *call = lua_touserdata(lua, 1);
    spec_push_entry(lua, call->entry);
    if (call->point)
        spec_push_point(lua, call->spec, call->point);
    convert_push(lua, call->argument);
    lua_call(lua, call->point ? 2 : 1, 1);
    call->result = convert_to_json(lua, -1);
    return 0;
}

// Calls entry([point,] argument), and takes the reference to the argument.
static json_t *call_entry(Spec *spec, const char *entry, const Point *point, json_t *argument, Error *error)
{
    Call call = {spec, entry, argument, point, NULL};
    sandbox_run(spec->sandbox, run_call, &call, error);
    json_decref(argument);
    return call.result;
}

static int start_lua(lua_State *lua)
{
    Spec *spec = lua_touserdata(lua, 1);
    host_push(lua, spec_fingerprint(spec));
    lua_pushvalue(lua, 1);
    lua_pushcclosure(lua, spec_note_device, 1);
    lua_setfield(lua, -2, "note_device");
    lua_getfield(lua, -1, "module");
    lua_pushliteral(lua, "main");
    lua_call(lua, 1, 1);
    if (luaL_loadbuffer(lua, lua_tostring(lua, -1), lua_rawlen(lua, -1), "=heddle/main.lua"))
        return lua_error(lua);
    lua_pushvalue(lua, -3);
    lua_pushboolean(lua, spec->traced);
    lua_call(lua, 2, 1);
    spec_keep_main(lua);
    return 0;
}

static int prepare_rules(lua_State *lua)
{
    spec_prepare_rules(lua, lua_touserdata(lua, 1));
    return 0;
}

static json_t *describe_request(const SpecRequest *request, Error *error)
{
    SearchPath path;
    json_t *described = NULL;
    if (search_path_init(&path, &request->folders, error)) {
        json_t *sets = json_array();
        for (size_t k = 0; k < request->overrides.count; k++) {
            const Override *item = &request->overrides.items[k];
            json_array_append_new(sets, json_pack("{s:o, s:O, s:b}", "name", data_new_string(item->name),
                                                  "values", item->values, "stands_in", item->stands_in));
        }
        described = json_pack("{s:o, s:o, s:o, s:o, s:b, s:o, s:o}", "name", data_new_string(request->name),
                              "shipped", data_new_string(path.shipped), "folders",
                              data_from_strings(&(Strings){path.folders, path.count}), "sets", sets, "small",
                              request->small, "data", data_from_strings(&request->given.data), "answers",
                              data_from_strings(&request->given.answers));
    }
    search_path_free(&path);
    return described;
}

static SpecFacts decode_facts(const json_t *json)
{
    return (SpecFacts){
        .name = data_string(json, "name"),
        .about = data_string(json, "about"),
        .path = data_string(json, "path"),
        .hash = data_string(json, "hash"),
        .rules_place = data_string(json, "rules_place"),
        .args_place = data_string(json, "args_place"),
        .expect_place = data_string(json, "expect_place"),
        .hot = string_equal(data_string(json, "cache"), "hot"),
        .has_kernel = data_flag(json, "kernel"),
        .has_metrics = data_flag(json, "metrics"),
        .automatic = data_flag(json, "auto"),
        .measures = json_object_get(json, "measures"),
        .warnings = data_strings(json, "warnings"),
        .given = json_object_get(json, "given"),
        .json = json,
    };
}

static bool build_space(Spec *spec, Error *error)
{
    Space *space = &spec->space;
    const json_t *described = json_object_get(spec->loaded, "space");
    const json_t *rules = json_object_get(described, "rules");
    free(space->rule_names);
    *space = (Space){.judge = spec_judge, .context = spec};
    size_t index;
    json_t *item;
    json_array_foreach(json_object_get(described, "dimensions"), index, item)
    {
        space->dimensions[space->dimension_count++] =
            (Dimension){data_string(item, "name"), json_object_get(item, "values")};
        space->case_count += data_flag(item, "case");
    }
    space->rule_names = memory_new(json_array_size(rules), sizeof *space->rule_names);
    json_array_foreach(rules, index, item) space->rule_names[space->rule_count++] = json_string_value(item);
    return sandbox_run(spec->sandbox, prepare_rules, spec, error);
}

Spec *spec_load(const SpecRequest *request, Error *error)
{
    Spec *spec = memory_new(1, sizeof *spec);
    spec->sandbox = sandbox_new();
    spec->traced = request->traced;
    json_t *described =
        sandbox_run(spec->sandbox, start_lua, spec, error) ? describe_request(request, error) : NULL;
    spec->loaded = described ? call_entry(spec, "load", NULL, described, error) : NULL;
    spec->facts = decode_facts(json_object_get(spec->loaded, "facts"));
    if (spec->loaded && build_space(spec, error))
        return spec;
    spec_free(spec);
    return NULL;
}

void spec_free(Spec *spec)
{
    if (!spec)
        return;
    sandbox_free(spec->sandbox);
    strings_free(&spec->facts.warnings);
    fingerprint_free(&spec->fingerprint);
    json_decref(spec->loaded);
    json_decref(spec->device);
    free(spec->space.rule_names);
    free(spec);
}

const SpecFacts *spec_facts(const Spec *spec)
{
    return &spec->facts;
}

const json_t *spec_set_target(Spec *spec, const json_t *device, Error *error)
{
    json_t *whole = call_entry(spec, "set_target", NULL, json_incref((json_t *)device), error);
    json_decref(spec->device);
    spec->device = whole;
    if (!whole || !spec->facts.automatic || spec->restricted || spec->traced)
        return whole;
    json_t *suggested = call_entry(spec, "suggest", NULL, NULL, error);
    if (!suggested)
        return NULL;
    json_object_set_new(spec->loaded, "space", suggested);
    return build_space(spec, error) ? whole : NULL;
}

bool spec_restrict(Spec *spec, const json_t *axes, const json_t *cases, const json_t *full, Error *error)
{
    json_t *given = json_pack("{sO sO sO*}", "axes", axes, "cases", cases, "full", full);
    json_t *space = call_entry(spec, "restrict", NULL, given, error);
    if (!space)
        return false;
    spec->restricted = true;
    json_object_set_new(spec->loaded, "space", space);
    return build_space(spec, error);
}

json_t *spec_bundle(Spec *spec, const char *step, json_t *argument, Error *error)
{
    return call_entry(spec, "bundle", NULL, json_pack("{ss so*}", "step", step, "argument", argument), error);
}

const json_t *spec_target(const Spec *spec)
{
    return spec->device;
}

Spec *spec_load_aimed(const SpecRequest *request, const json_t *device, Error *error)
{
    Spec *spec = spec_load(request, error);
    if (!spec || spec_set_target(spec, device, error))
        return spec;
    spec_free(spec);
    return NULL;
}

const Space *spec_space(const Spec *spec)
{
    return &spec->space;
}

static int by_name(const void *a, const void *b, void *dimensions)
{
    const Dimension *all = dimensions;
    return strcmp(all[*(const size_t *)a].name, all[*(const size_t *)b].name);
}

// Stored results are joined by id, so what goes into this hash must never change.
static void make_id(const Spec *spec, const Point *point, char id[17])
{
    const Space *space = &spec->space;
    size_t order[SPACE_MAX_DIMENSIONS];
    for (size_t d = 0; d < space->dimension_count; d++)
        order[d] = d;
    qsort_r(order, space->dimension_count, sizeof *order, by_name, (void *)space->dimensions);
    const json_t *defaults = json_object_get(spec->loaded, "defaults");
    Text text = {0};
    text_append(&text, spec->facts.name);
    for (size_t k = 0; k < space->dimension_count; k++) {
        const Dimension *dimension = &space->dimensions[order[k]];
        const json_t *value = json_array_get(dimension->values, point->at[order[k]]);
        if (json_equal(value, json_object_get(defaults, dimension->name)))
            continue;
        text_append(&text, "\n");
        text_append(&text, dimension->name);
        text_append(&text, "=");
        data_append_value(&text, value);
    }
    snprintf(id, 17, "%.12s", hash_bytes(text.data, text.length).hex);
    text_free(&text);
}

void spec_label(const Spec *spec, const Point *point, Variant *variant)
{
    const Space *space = &spec->space;
    *variant = (Variant){.case_values = json_object(), .axes = json_object()};
    for (size_t d = 0; d < space->dimension_count; d++)
        json_object_set(d < space->case_count ? variant->case_values : variant->axes,
                        space->dimensions[d].name, json_array_get(space->dimensions[d].values, point->at[d]));
    make_id(spec, point, variant->id);
}

bool spec_lower(Spec *spec, const Point *point, Variant *variant, Error *error)
{
    spec_label(spec, point, variant);
    json_t *lowered = call_entry(spec, "lower", point, NULL, error);
    if (!lowered)
        return false;
    if (json_object_get(lowered, "skip")) {
        variant->skip_cause = string_copy(data_string(lowered, "cause"));
        variant->skip_reason = string_copy(data_string(lowered, "skip"));
    } else {
        variant->plan = plan_decode(lowered, error);
    }
    json_decref(lowered);
    return variant->plan || variant->skip_reason;
}

void variant_free(Variant *variant)
{
    json_decref(variant->case_values);
    json_decref(variant->axes);
    plan_free(variant->plan);
    free(variant->skip_cause);
    free(variant->skip_reason);
    *variant = (Variant){0};
}

typedef struct {
    const char *id;
    Point point;
    unsigned matches;
    uint64_t visited;
    bool done;
} Finding;

static bool find_in_case(Spec *spec, const Point *one_case, Finding *finding, Error *error)
{
    SpaceWalk *walk = space_walk_new(&spec->space, one_case);
    Point point;
    bool ok = true, found = true;
    while (!finding->done && (ok = interrupt_check(error) && space_walk_next(walk, &point, &found, error)) &&
           found) {
        char id[17];
        make_id(spec, &point, id);
        if (string_starts(id, finding->id)) {
            finding->point = point;
            finding->matches++;
        }
        finding->done =
            string_equal(id, finding->id) || finding->matches > 1 || ++finding->visited > MAX_FIND_POINTS;
    }
    space_walk_free(walk);
    return ok;
}

bool spec_find(Spec *spec, const char *id, Point *point, Error *error)
{
    Finding finding = {.id = id};
    Point one_case = {0};
    do {
        if (!find_in_case(spec, &one_case, &finding, error))
            return false;
    } while (!finding.done && space_next_case(&spec->space, &one_case));
    *point = finding.point;
    if (finding.matches > 1)
        return error_set(error, ERROR_USAGE, "several variants have an id that starts with %s", id);
    return finding.matches == 1 ||
           error_set(error, ERROR_USAGE,
                     "no variant of %s has the id %s; give the same --set as when it was listed",
                     spec->facts.name, id);
}

bool spec_render(Spec *spec, const char *file, Unit *unit, Error *error)
{
    json_t *json = call_entry(spec, "render", NULL, json_string(file), error);
    const bool ok = json != NULL;
    *unit = ok ? unit_decode(json) : (Unit){0};
    json_decref(json);
    return ok;
}

static int by_string(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

json_t *spec_metrics(Spec *spec, const Point *point, const json_t *readings, double time_us, Error *error)
{
    json_t *argument = json_pack("{s:O?, s:f}", "readings", readings, "time_us", time_us);
    json_t *found = call_entry(spec, "metrics", point, argument, error), *value;
    if (!found)
        return NULL;
    // Lua's order of keys varies between runs.
    const char **names = memory_new(json_object_size(found), sizeof *names), *name;
    size_t count = 0;
    json_object_foreach(found, name, value) names[count++] = name;
    qsort(names, count, sizeof *names, by_string);
    json_t *metrics = json_object();
    for (size_t k = 0; k < count; k++)
        json_object_set(metrics, names[k], json_object_get(found, names[k]));
    free(names);
    json_decref(found);
    return metrics;
}

json_t *spec_call(Spec *spec, const Point *point, const Embedded *files, const char *module,
                  const json_t *argument, Error *error)
{
    json_t *texts = json_object();
    for (const Embedded *file = files; file->name; file++)
        json_object_set_new(texts, file->name, json_string(file->text));
    json_t *call = json_pack("{s:o, s:s, s:O}", "texts", texts, "module", module, "argument", argument);
    return call_entry(spec, "call", point, call, error);
}
