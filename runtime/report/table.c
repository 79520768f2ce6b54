#include "runtime/report/table.h"

#include "gen/base/memory.h"
#include "runtime/report/commands.h"
#include "runtime/report/counter_table.h"
#include "runtime/report/failures.h"
#include "runtime/report/figures.h"
#include "runtime/report/findings.h"
#include "runtime/report/pivot.h"
#include "runtime/report/rows.h"
#include "runtime/store/rank.h"

#include <string.h>

// Past MOST_TABLES cases, the row for each is the answer.
enum { ROWS_OF_ONE_CASE = 12, ROWS_OF_EACH_CASE = 5, MOST_TABLES = 4 };

static void print_title(const Printer *printer, const Run *run)
{
    char *name = run_title(run);
    Text title = {0};
    text_append(&title, name);
    if (data_number(run->device, "peak_gbps") > 0)
        text_printf(&title, " (%s, peak %s GB/s%s)", run->arch,
                    figure_count(data_number(run->device, "peak_gbps")).text,
                    run_is_hot(run) ? ", hot cache" : "");
    printer_heading(printer, 1, title.data);
    if (run->about && *run->about)
        printer_line(printer, TONE_FAINT, "%s", run->about);
    text_free(&title);
    free(name);
}

static void append_work(Text *line, const Run *run)
{
    const struct {
        uint64_t count;
        const char *what;
    } parts[] = {{run->summary.compiled, "compiled"},
                 {run->summary.cache_hits, "from the cache"},
                 {run->summary.distinct, "distinct"},
                 {run->summary.measured, "measured"},
                 {run->summary.reused, "reused"}};
    const char *lead = " (";
    for (size_t k = 0; k < COUNT_OF(parts); k++) {
        if (!parts[k].count)
            continue;
        text_printf(line, "%s%s %s", lead, figure_count((double)parts[k].count).text, parts[k].what);
        lead = ", ";
    }
    text_append(line, *lead == ',' ? ")" : "");
}

static void print_tally(const Printer *printer, const Run *run, size_t cases)
{
    size_t tally[STATUS_COUNT] = {0};
    for (size_t k = 0; k < run->count; k++)
        tally[run->results[k]->status]++;
    Text line = {0};
    text_append(&line, figure_count((double)run->count).text);
    const bool part = run->valid > (double)run->count;
    if (part)
        text_printf(&line, " of %s%s", run->estimated ? "about " : "", figure_count(run->valid).text);
    text_append(&line, run->count == 1 && !part ? " variant" : " variants");
    if (cases > 1)
        text_printf(&line, " in %s cases", figure_count((double)cases).text);
    const char *lead = ": ";
    for (Status status = STATUS_OK; status < STATUS_COUNT; status++) {
        if (!tally[status])
            continue;
        text_printf(&line, "%s%s %s", lead, figure_count((double)tally[status]).text, status_name(status));
        lead = ", ";
    }
    if (run->summary.wall_s >= 0.05)
        text_printf(&line, ", in %.1f s", run->summary.wall_s);
    append_work(&line, run);
    printer_line(printer, TONE_PLAIN, "%s", line.data);
    text_free(&line);
}

static void print_numbers(const Printer *printer, Tone tone, const json_t *numbers, const char *before,
                          const char *after)
{
    Text list = {0};
    figure_ranges(&list, numbers);
    if (list.length)
        printer_line(printer, tone, "%s%s%s", before, list.data, after);
    text_free(&list);
}

static void print_gaps(const Printer *printer, const Run *run)
{
    const json_t *shard = json_object_get(run->provenance, "shard");
    const bool sharded = json_object_get(run->extra, "shards") != NULL;
    char *of = string_format(" (of %.0f, from 0)", data_number(run->extra, "shards"));
    if (shard && !sharded)
        printer_line(printer, TONE_PLAIN, "Shard %.0f/%.0f", data_number(shard, "index"),
                     data_number(shard, "count"));
    print_numbers(printer, TONE_WARNING, json_object_get(run->extra, "missing_shards"),
                  "Missing shards: ", of);
    print_numbers(printer, TONE_WARNING, json_object_get(run->extra, "unfinished_shards"),
                  "Unfinished shards: ", of);
    free(of);
    if (*data_string(run->extra, "stopped"))
        printer_line(printer, TONE_WARNING, "Stopped early: %s.", data_string(run->extra, "stopped"));
    else if (!run->complete && !sharded)
        printer_line(printer, TONE_WARNING, "Unfinished: these are the results so far.");
    const size_t joined = json_array_size(json_object_get(run->provenance, "joined"));
    const size_t stale = json_array_size(json_object_get(run->extra, "stale_runs"));
    if (joined)
        printer_line(printer, TONE_FAINT, "Joined from %zu stored runs.", joined);
    if (stale)
        printer_line(printer, TONE_FAINT,
                     "Left out: %zu earlier run%s made from other files, or by another compiler or Heddle "
                     "(heddle report "
                     "--history).",
                     stale, stale == 1 ? "" : "s");
}

static void print_hint(const Printer *printer, const Run *run, const TableOptions *options)
{
    if (!options->out) {
        printer_line(printer, TONE_FAINT, "Add --all for every row, or --csv FILE.");
        return;
    }
    Text words = {0};
    command_append_word(&words, run->spec);
    if (!string_equal(options->out, "out")) {
        text_append(&words, " --out ");
        command_append_word(&words, options->out);
    }
    printer_line(printer, TONE_FAINT, "Every row: heddle report %s --all   (charts: --html FILE)",
                 words.data);
    text_free(&words);
}

// Whether a table of variants without times would say more than the tally does.
static bool has_figures(const Run *run)
{
    for (size_t k = 0; k < run->count; k++) {
        const Result *result = run->results[k];
        if (json_object_size(result->metrics) || json_object_get(result->extra, "load_sectors_per_request") ||
            json_object_get(result->extra, "store_sectors_per_request"))
            return true;
    }
    return false;
}

// Returns whether any row was left out.
static bool print_tables(const Printer *printer, const Run *run, const TableOptions *options, size_t cases)
{
    bool timed = false, hidden = false;
    for (size_t k = 0; k < run->count; k++)
        timed |= rank_timed(run->results[k]);
    if (cases > MOST_TABLES && !options->all && !options->top && pivot_print(printer, run))
        return true;
    if (cases > 1 && (timed || cases <= ROWS_OF_ONE_CASE || has_figures(run)))
        rows_print_cases(printer, run);
    if (!options->all && !options->top) {
        if (!timed && (cases > 1 || !has_figures(run)))
            return false;
        if (cases > MOST_TABLES || (cases > 1 && cases == run->count))
            return cases < run->count;
    }
    size_t top = options->top;
    if (!top)
        top = cases > 1 ? ROWS_OF_EACH_CASE : ROWS_OF_ONE_CASE;
    for (size_t first = 0; first < run->count; first = run_case_end(run, first))
        hidden |= rows_print_variants(printer, run, first, options->all ? 0 : top) > 0;
    return hidden;
}

// The command that sets a finding's two variants side by side.
static void print_example(const Printer *printer, const Run *run, const json_t *pair, const char *store)
{
    char *words = command_words(run, store);
    Text line = {0};
    text_printf(&line, "Side by side: heddle explain %s", words);
    Result *sides[2];
    size_t count = 0;
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        const char *id = json_string_value(json_array_get(pair, side));
        text_printf(&line, " --id %.8s", id ? id : "");
        for (size_t k = 0; k < run->count && count == side; k++)
            if (string_equal(run->results[k]->id, id))
                sides[count++] = run->results[k];
    }
    if (command_needs_pins(run, store))
        command_append_values(&line, sides, count);
    const char *arch = command_arch(run, store);
    if (arch) {
        text_append(&line, " --arch ");
        command_append_word(&line, arch);
    }
    printer_blank(printer);
    printer_line(printer, TONE_FAINT, "%s", line.data);
    text_free(&line);
    free(words);
}

static bool lacks_counters(const Run *run)
{
    bool any = false;
    for (size_t k = 0; k < run->count; k++)
        any |= run->results[k]->counters != NULL;
    return !any && counters_are_offered(run);
}

// Returns whether it ended with a command.
static bool print_findings(const Printer *printer, const Run *run, const TableOptions *options)
{
    json_t *findings = json_incref(json_object_get(run->extra, "findings"));
    findings = findings ? findings : findings_of(run);
    const json_t *pair = NULL, *cases = NULL; // two choices say more than two cases
    for (size_t k = 0, shown = 0; k < json_array_size(findings); k++) {
        const json_t *finding = json_array_get(findings, k);
        if (!data_flag(finding, "shown"))
            continue;
        if (!shown++) {
            printer_blank(printer);
            printer_heading(printer, 2, "Findings");
        }
        const bool caution = json_object_get(finding, "flag") != NULL;
        printer_item(printer, caution ? TONE_WARNING : TONE_PLAIN, data_string(finding, "text"));
        const json_t **first = string_equal(data_string(finding, "kind"), "trend") ? &cases : &pair;
        *first = *first ? *first : json_object_get(finding, "example");
    }
    pair = pair ? pair : cases;
    const bool suggests = pair && !options->markdown && command_has_spec(run);
    if (suggests)
        print_example(printer, run, pair, options->out);
    if (suggests && lacks_counters(run))
        printer_line(printer, TONE_FAINT, "To learn what limits them, run again with --counters.");
    json_decref(findings);
    return suggests;
}

// What `heddle probe` inferred from a latency run.
static void print_levels(const Printer *printer, const json_t *levels)
{
    if (!json_array_size(levels))
        return;
    printer_blank(printer);
    printer_heading(printer, 2, "Inferred levels");
    Grid *grid = grid_new();
    for (size_t k = 0; k < json_array_size(levels); k++) {
        const json_t *level = json_array_get(levels, k);
        const double bytes = data_number(level, "bytes");
        grid_row(grid, TONE_PLAIN);
        grid_cell(grid, "level", ALIGN_LEFT, "%s", data_string(level, "name"));
        grid_cell(grid, "size", ALIGN_RIGHT, "%s",
                  bytes > 0 && bytes < 0x1p63 ? size_text((uint64_t)bytes).text : "");
        const char *name;
        json_t *value;
        json_object_foreach((json_t *)level, name, value)
        {
            if (json_is_number(value) && !string_equal(name, "bytes"))
                grid_cell(grid, name, ALIGN_RIGHT, "%s", figure_metric(name, value).text);
        }
    }
    grid_print(grid, printer);
}

void table_print(FILE *file, const Run *run, const TableOptions *options)
{
    const Printer printer = printer_new(file, options->markdown);
    const size_t cases = run_case_count(run);
    print_title(&printer, run);
    print_tally(&printer, run, cases);
    print_gaps(&printer, run);
    // A page is read from its top, and a terminal from its last lines.
    if (options->markdown)
        print_findings(&printer, run, options);
    bool hidden = print_tables(&printer, run, options, cases);
    hidden |= counter_table_print(&printer, run, options->all);
    failures_print(&printer, run, options->all);
    print_levels(&printer, json_object_get(run->extra, "levels"));
    const bool suggested = !options->markdown && print_findings(&printer, run, options);
    if (hidden && !suggested)
        printer_blank(&printer);
    if (hidden)
        print_hint(&printer, run, options);
}
