#include "runtime/report/rows.h"

#include "gen/base/memory.h"
#include "runtime/report/ceiling.h"
#include "runtime/report/findings.h"
#include "runtime/report/measure.h"
#include "runtime/store/rank.h"
#include "runtime/store/record.h"

#include <math.h>

enum { SHORT_ID = 8, WORST_ROWS = 2 };

// What the rows of one table have in common.
typedef struct {
    Grid *grid;
    const Printer *printer;
    const Run *run;
    Names names[PART_EXTRA]; // of cases, axes and metrics
    TimeUnit unit;
    const Result *base; // what ratios refer to
    double longest_bar;
    Measure measure;
    bool kernel_times; // whether they decided some row's place
    bool statuses;     // whether they differ
} Table;

static Table table_new(const Printer *printer, const Run *run, Result *const *rows, size_t count)
{
    Table table = {.grid = grid_new(), .printer = printer, .run = run, .measure = measure_of(run)};
    for (Part part = PART_CASE; part < PART_EXTRA; part++)
        table.names[part] = results_names(rows, count, part);
    double shortest_us = INFINITY;
    for (size_t k = 0; k < count; k++) {
        table.statuses |= rows[k]->status != rows[0]->status;
        if (!rank_timed(rows[k]))
            continue;
        table.base = table.base ? table.base : rows[k];
        table.kernel_times |= rows[k]->by_kernel_time;
        shortest_us = fmin(shortest_us, rows[k]->time_us);
    }
    for (size_t k = 0; k < count; k++)
        table.longest_bar =
            fmax(table.longest_bar, rank_timed(rows[k]) ? measure_value(&table.measure, rows[k]) : 0);
    table.unit = figure_time_unit(shortest_us);
    return table;
}

static void table_end(Table *table)
{
    grid_print(table->grid, table->printer);
    for (Part part = PART_CASE; part < PART_EXTRA; part++)
        free(table->names[part].items);
}

void rows_add_values(Grid *grid, const Result *result, Part part, const Names *names)
{
    for (size_t k = 0; k < names->count; k++) {
        const char *name = names->items[k].text;
        const json_t *value = json_object_get(result ? result_part(result, part) : NULL, name);
        if (names->items[k].varies)
            grid_cell(grid, name, json_is_string(value) ? ALIGN_LEFT : ALIGN_RIGHT, "%s",
                      figure_value(value).text);
    }
}

static void add_values(const Table *table, const Result *result, Part part)
{
    rows_add_values(table->grid, result, part, &table->names[part]);
}

static void add_metrics(const Table *table, const Result *result)
{
    const Names *names = &table->names[PART_METRICS];
    for (size_t k = 0; k < names->count; k++) {
        const Name *name = &names->items[k];
        const json_t *value = json_object_get(result->metrics, name->text);
        const Measure measure = measure_of_metric(table->run, name->text);
        if (name->varies)
            grid_cell(table->grid, measure_heading(&measure).text,
                      json_is_string(value) ? ALIGN_LEFT : ALIGN_RIGHT, "%s",
                      figure_metric(name->text, value).text);
    }
}

static void add_cell_if(const Table *table, bool known, const char *heading, Figure figure)
{
    grid_cell(table->grid, heading, ALIGN_RIGHT, "%s", known ? figure.text : "");
}

static void add_times(const Table *table, const Result *result)
{
    const bool timed = rank_timed(result), interval = timed && result->interval_us[1] > 0;
    const RankTime decided = rank_time(result);
    const double spread = (decided.high_us - decided.low_us) / 2 / fmax(decided.us, 1e-9);
    add_cell_if(table, timed, figure_format("time %s", table->unit.name).text,
                figure_number(result->time_us / table->unit.us));
    add_cell_if(table, table->kernel_times && result->kernel_us > 0,
                figure_format("kernel %s", table->unit.name).text,
                figure_number(result->kernel_us / table->unit.us));
    add_cell_if(table, interval, table->printer->unicode ? "±" : "+-",
                figure_percent(round(spread * 1000) / 1000));
}

static void add_bar(const Table *table, const Result *result)
{
    if (rank_timed(result) && table->longest_bar > 0)
        grid_bar(table->grid, measure_value(&table->measure, result) / table->longest_bar);
}

static void add_speed(const Table *table, const Result *result, const Ceiling *ceiling)
{
    const bool timed = rank_timed(result);
    add_times(table, result);
    add_cell_if(table, timed && result->flops > 0, "TFLOP/s", figure_number(result_tflops(result)));
    add_cell_if(table, timed && result->bytes, "GB/s", figure_number(result_gbps(result)));
    const double share = ceiling_share(ceiling, result);
    add_cell_if(table, timed && share > 0, ceiling->heading, figure_percent(share));
    add_bar(table, result);
}

// What --counters and --energy found.
static void add_collected(const Table *table, const Result *result)
{
    grid_cell(table->grid, "limiter", ALIGN_LEFT, "%s", figure_limiter(result).text);
    add_cell_if(table, result->energy_j > 0, "mJ", figure_number(result->energy_j * 1e3));
}

static void add_resources(const Table *table, const Result *result)
{
    static const struct {
        const char *field, *heading;
        bool share;
    } traced[] = {{"load_sectors_per_request", "load sectors", false},
                  {"store_sectors_per_request", "store sectors", false},
                  {"load_efficiency", "loaded used", true},
                  {"store_efficiency", "stored used", true},
                  {"bank_conflicts", "conflicts", false}};
    add_cell_if(table, result->registers >= 0, "regs", figure_count(result->registers));
    add_cell_if(table, result->spill_bytes > 0, "spill B", figure_count(result->spill_bytes));
    add_cell_if(table, result->shared_bytes > 0 && !table->base, "shared B",
                figure_count(result->shared_bytes));
    for (size_t k = 0; k < COUNT_OF(traced) && !table->base; k++) {
        const json_t *value = json_object_get(result->extra, traced[k].field);
        const double number = json_number_value(value);
        add_cell_if(table, value != NULL, traced[k].heading,
                    traced[k].share ? figure_percent(number) : figure_number(number));
    }
}

void rows_add_notes(Grid *grid, const Result *result, bool with_status, unsigned common)
{
    Text notes = {0};
    text_printf(&notes, "%s%s", with_status ? " " : "", with_status ? status_name(result->status) : "");
    const bool skips = ceiling_skips_loads(result);
    json_t *flags = record_flags(result->flags & ~common & ~(skips ? FLAG_ABOVE_PEAK : 0U));
    for (size_t k = 0; k < json_array_size(flags); k++)
        text_printf(&notes, " %s", json_string_value(json_array_get(flags, k)));
    json_decref(flags);
    text_append(&notes, skips ? " skips-loads" : "");
    grid_cell(grid, "notes", ALIGN_LEFT, "%s", notes.data + (notes.length > 0));
    text_free(&notes);
}

// The flags in `common` are said once, above the table.
static void add_notes(const Table *table, const Result *result, unsigned common)
{
    rows_add_notes(table->grid, result,
                   result->status == STATUS_UNCHECKED || result->status >= STATUS_SKIPPED ||
                       (table->statuses && !table->base),
                   common);
}

static Tone tone_of(const Result *result)
{
    if (result_failed(result))
        return TONE_BAD;
    if (result->status == STATUS_SKIPPED)
        return TONE_FAINT;
    const bool flagged = result->flags & (FLAG_DIFFERENT_ANSWER | FLAG_WEAK_CHECK);
    return flagged || result->status == STATUS_UNCHECKED ? TONE_WARNING : TONE_PLAIN;
}

// One line with what all rows share, so that the columns are only what differs.
static unsigned print_common(const Table *table, Result *const *rows, size_t count, bool with_case)
{
    Text line = {0};
    unsigned flags = table->base ? ~0U : 0;
    for (size_t k = 0; k < count; k++) {
        const Ceiling ceiling = ceiling_of(table->run, with_case ? rows[k] : rows[0]);
        const unsigned unsaid =
            ceiling_unsaid_flags(&ceiling, rows[k]) | (ceiling_skips_loads(rows[k]) ? FLAG_ABOVE_PEAK : 0);
        flags &= rank_timed(rows[k]) ? rows[k]->flags & ~unsaid : ~0U;
    }
    for (Part part = with_case ? PART_CASE : PART_AXES; part <= PART_AXES; part++) {
        Text pairs = {0};
        figure_pairs(&pairs, result_part(rows[0], part), &table->names[part], false);
        text_printf(&line, "%s%s", pairs.length ? " " : "", pairs.data);
        text_free(&pairs);
    }
    if (line.length)
        printer_line(table->printer, TONE_FAINT, "  with%s", line.data);
    text_free(&line);
    for (size_t k = 0; k < table->names[PART_METRICS].count; k++) {
        const Name *name = &table->names[PART_METRICS].items[k];
        const char *unit = measure_of_metric(table->run, name->text).unit;
        const bool with_unit = *unit && !string_equal(unit, name->text);
        if (!name->varies)
            text_printf(&line, ", %s %s%s%s", name->text, figure_metric(name->text, name->first).text,
                        with_unit ? " " : "", with_unit ? unit : "");
    }
    json_t *names = record_flags(flags);
    for (size_t k = 0; k < json_array_size(names); k++)
        text_printf(&line, ", all flagged %s", json_string_value(json_array_get(names, k)));
    if (line.length)
        printer_line(table->printer, TONE_PLAIN, " %s", line.data + 1);
    text_free(&line);
    json_decref(names);
    return flags;
}

static void add_variant(const Table *table, const Result *result, size_t rank, size_t ties, unsigned common)
{
    const bool ranked = rank_contends(result), tied = result->tied && ties > 1;
    grid_row(table->grid, result->tied && result->status == STATUS_OK ? TONE_GOOD : tone_of(result));
    add_cell_if(table, ranked, "#", figure_count((double)rank));
    grid_cell(table->grid, "id", ALIGN_LEFT, "%.*s", SHORT_ID, result->id);
    add_values(table, result, PART_AXES);
    add_metrics(table, result);
    const Ceiling ceiling = ceiling_of(table->run, table->base ? table->base : result);
    add_speed(table, result, &ceiling);
    Figure ratio = {"tied"};
    if (ranked && table->base && !tied)
        ratio = result == table->base ? (Figure){"best"} : figure_ratio(rank_ratio(result, table->base));
    add_cell_if(table, ranked && ties > 0, "vs best", ratio);
    add_resources(table, result);
    add_collected(table, result);
    add_notes(table, result, common | ceiling_unsaid_flags(&ceiling, result));
}

size_t rows_print_variants(const Printer *printer, const Run *run, size_t first, size_t top)
{
    const size_t end = run_case_end(run, first);
    Result **rows = memory_new(end - first + 1, sizeof(Result *));
    size_t count = 0, ties = 0;
    for (size_t k = first; k < end; k++) {
        ties += run->results[k]->tied;
        if (!top || run->results[k]->status < STATUS_SKIPPED)
            rows[count++] = run->results[k];
    }
    const size_t left_out = top && count > top + WORST_ROWS + 1 ? count - top - WORST_ROWS : 0;
    if (count) {
        Table table = table_new(printer, run, rows, count);
        Text title = {0};
        figure_pairs(&title, rows[0]->case_values, NULL, true);
        printer_blank(printer);
        if (title.length)
            printer_heading(printer, 2, title.data);
        text_free(&title);
        const unsigned common = print_common(&table, rows, count, false);
        for (size_t k = 0; k < count; k++) {
            if (left_out && k == top) {
                text_printf(&title, "%s more", figure_count((double)left_out).text);
                if (ties > top)
                    text_printf(&title, ", %s of them tied",
                                figure_count((double)MIN(ties - top, left_out)).text);
                grid_gap(table.grid, title.data);
                text_free(&title);
                k += left_out;
            }
            add_variant(&table, rows[k], k + 1, count > 1 ? ties : 0, common);
        }
        table_end(&table);
    }
    free(rows);
    return left_out;
}

static void add_tally(const Table *table, Result *const *results, size_t count)
{
    size_t tally[STATUS_COUNT] = {0}, ties = 0, failed = 0;
    for (size_t k = 0; k < count; k++) {
        tally[results[k]->status]++;
        ties += results[k]->tied;
        failed += result_failed(results[k]);
    }
    if (table->base) {
        add_cell_if(table, ties > 1, "tied", figure_count((double)ties));
        add_cell_if(table, failed > 0, "failed", figure_count((double)failed));
        return;
    }
    for (Status status = STATUS_OK; status < STATUS_COUNT; status++)
        add_cell_if(table, tally[status] > 0, status_name(status), figure_count((double)tally[status]));
    for (const VerdictFlag *flag = verdict_flags; flag->name; flag++) {
        size_t flagged = 0;
        for (size_t k = 0; k < count; k++)
            flagged += (results[k]->flags & flag->flag) != 0;
        add_cell_if(table, flagged > 0, flag->name, figure_count((double)flagged));
    }
}

static void add_case(const Table *table, const Result *best, size_t first, unsigned common)
{
    const bool timed = rank_contends(best) && table->base;
    grid_row(table->grid, tone_of(best));
    add_values(table, best, PART_CASE);
    if (table->base)
        add_values(table, timed ? best : NULL, PART_AXES);
    add_metrics(table, best);
    const Ceiling ceiling = ceiling_of(table->run, best);
    if (table->base && (table->measure.kind != MEASURE_METRIC || best->bytes))
        add_speed(table, timed ? best : &(Result){0}, &ceiling);
    else if (timed)
        add_bar(table, best);
    const double base = timed ? measure_value(&table->measure, table->base) : 0;
    const double ratio = base > 0 ? measure_value(&table->measure, best) / base : -1;
    add_cell_if(table, ratio >= 0, "vs first", figure_ratio(fabs(ratio)));
    add_tally(table, table->run->results + first, run_case_end(table->run, first) - first);
    if (table->base) {
        grid_cell(table->grid, "id", ALIGN_LEFT, "%.*s", timed ? SHORT_ID : 0, best->id);
        add_collected(table, best);
        add_notes(table, best, common | ceiling_unsaid_flags(&ceiling, best));
    }
}

void rows_print_cases(const Printer *printer, const Run *run)
{
    Result **bests = memory_new(run->count + 1, sizeof(Result *));
    size_t count = 0;
    for (size_t first = 0, end; first < run->count; first = end) {
        end = run_case_end(run, first);
        size_t best = first;
        while (best + 1 < end && run->results[best]->status >= STATUS_SKIPPED)
            best++;
        bests[count++] = run->results[best];
    }
    Table table = table_new(printer, run, bests, count);
    if (!table.base) { // nothing was ranked, so no variant stands for its case
        const Names all = results_names(run->results, run->count, PART_AXES), own = table.names[PART_AXES];
        table.names[PART_AXES].items = all.items;
        table.names[PART_AXES].count = all.count;
        free(own.items);
    }
    printer_blank(printer);
    printer_heading(printer, 2, table.base && count < run->count ? "The best of each case" : "Cases");
    const unsigned common = count ? print_common(&table, bests, count, true) : 0;
    for (size_t k = 0, first = 0; k < count; k++, first = run_case_end(run, first))
        add_case(&table, bests[k], first, common);
    table_end(&table);
    free(bests);
}
