#include "runtime/report/rows.h"

#include "gen/base/memory.h"
#include "runtime/report/findings.h"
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
    const char *measure; // the metric that stands for a run that moves no bytes, or NULL
    bool statuses;       // whether they differ
} Table;

// Such a run is about its metrics; a time in nanoseconds is the likeliest answer among them.
static const char *choose_measure(const Result *result, const Names *metrics)
{
    if (!result || result->bytes || !metrics->count)
        return NULL;
    const char *name = json_object_get(result->metrics, "ns") ? "ns" : metrics->items[0].text;
    return names_vary(metrics, name) && data_number(result->metrics, name) > 0 ? name : NULL;
}

static double size_of(const Table *table, const Result *result)
{
    if (table->measure)
        return data_number(result->metrics, table->measure);
    return result->bytes ? result_gbps(result) : result->time_us;
}

static Table table_new(const Printer *printer, const Run *run, Result *const *rows, size_t count)
{
    Table table = {.grid = grid_new(), .printer = printer, .run = run};
    for (Part part = PART_CASE; part < PART_EXTRA; part++)
        table.names[part] = results_names(rows, count, part);
    double shortest_us = INFINITY;
    for (size_t k = 0; k < count; k++) {
        table.statuses |= rows[k]->status != rows[0]->status;
        if (!rank_timed(rows[k]))
            continue;
        table.base = table.base ? table.base : rows[k];
        shortest_us = fmin(shortest_us, rows[k]->time_us);
    }
    table.measure = choose_measure(table.base, &table.names[PART_METRICS]);
    for (size_t k = 0; k < count; k++)
        table.longest_bar = fmax(table.longest_bar, rank_timed(rows[k]) ? size_of(&table, rows[k]) : 0);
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
                      part == PART_METRICS ? figure_metric(name, value).text : figure_value(value).text);
    }
}

static void add_values(const Table *table, const Result *result, Part part)
{
    rows_add_values(table->grid, result, part, &table->names[part]);
}

static void add_cell_if(const Table *table, bool known, const char *heading, Figure figure)
{
    grid_cell(table->grid, heading, ALIGN_RIGHT, "%s", known ? figure.text : "");
}

static void add_speed(const Table *table, const Result *result)
{
    const bool timed = rank_timed(result), interval = timed && result->interval_us[1] > 0;
    const double spread = (rank_high_us(result) - rank_low_us(result)) / 2 / fmax(result->time_us, 1e-9);
    char heading[16];
    snprintf(heading, sizeof heading, "time %s", table->unit.name);
    add_cell_if(table, timed, heading, figure_number(result->time_us / table->unit.us));
    add_cell_if(table, interval, table->printer->unicode ? "±" : "+-",
                figure_percent(round(spread * 1000) / 1000));
    add_cell_if(table, timed && result->bytes, "GB/s", figure_number(result_gbps(result)));
    const double share = result_peak_share(table->run, result);
    add_cell_if(table, timed && share > 0, "of peak", figure_percent(share));
    if (timed && table->longest_bar > 0)
        grid_bar(table->grid, size_of(table, result) / table->longest_bar);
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
    json_t *flags = record_flags(result->flags & ~common);
    for (size_t k = 0; k < json_array_size(flags); k++)
        text_printf(&notes, " %s", json_string_value(json_array_get(flags, k)));
    json_decref(flags);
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
    for (size_t k = 0; k < count; k++)
        flags &= rank_timed(rows[k]) ? rows[k]->flags : ~0U;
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
        if (!name->varies)
            text_printf(&line, ", %s %s", name->text, figure_metric(name->text, name->first).text);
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
    add_values(table, result, PART_METRICS);
    add_speed(table, result);
    Figure ratio = {"tied"};
    if (ranked && table->base && !tied)
        ratio =
            result == table->base ? (Figure){"best"} : figure_ratio(result->time_us / table->base->time_us);
    add_cell_if(table, ranked && ties > 0, "vs best", ratio);
    add_resources(table, result);
    add_notes(table, result, common);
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
    add_values(table, best, PART_METRICS);
    if (table->base && !table->measure)
        add_speed(table, timed ? best : &(Result){0});
    else if (timed)
        grid_bar(table->grid, size_of(table, best) / table->longest_bar);
    const double base = timed ? size_of(table, table->base) : 0;
    add_cell_if(table, base > 0, "vs first", figure_ratio(base > 0 ? size_of(table, best) / base : 0));
    add_tally(table, table->run->results + first, run_case_end(table->run, first) - first);
    if (table->base) {
        grid_cell(table->grid, "id", ALIGN_LEFT, "%.*s", timed ? SHORT_ID : 0, best->id);
        add_notes(table, best, common);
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
