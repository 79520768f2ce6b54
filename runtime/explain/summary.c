#include "runtime/explain/summary.h"

#include "gen/base/memory.h"
#include "runtime/explain/picture.h"
#include "runtime/report/failures.h"
#include "runtime/report/rows.h"

enum { USUAL_ROWS = 80, SHORT_ID = 8 };

const TracedFigure traced_figures[] = {
    {"load_sectors_per_request", "load sectors", false},
    {"load_efficiency", "loads used", true},
    {"store_sectors_per_request", "store sectors", false},
    {"store_efficiency", "stores used", true},
    {"load_bank_conflicts", "load conflicts", false},
    {"store_bank_conflicts", "store conflicts", false},
    {0},
};

static void add_figures(Grid *grid, const json_t *figures)
{
    for (const TracedFigure *column = traced_figures; column->field; column++) {
        const json_t *value = json_object_get(figures, column->field);
        const Figure figure = (column->share ? figure_percent : figure_number)(json_number_value(value));
        grid_cell(grid, column->heading, ALIGN_RIGHT, "%s", value ? figure.text : "");
    }
}

static void add_traced_sizes(Grid *grid, const Result *result)
{
    Text sizes = {0};
    figure_changed(&sizes, json_object_get(result->extra, "traced_case"), result->case_values);
    grid_cell(grid, "traced at", ALIGN_LEFT, "%s", sizes.data);
    text_free(&sizes);
}

static void print_rows(const Printer *printer, Result *const *rows, size_t count, size_t most)
{
    const Names cases = results_names(rows, count, PART_CASE), axes = results_names(rows, count, PART_AXES);
    Text common = {0};
    figure_pairs(&common, rows[0]->case_values, &cases, false);
    text_append(&common, common.length ? " " : "");
    figure_pairs(&common, rows[0]->axes, &axes, false);
    if (common.length)
        printer_line(printer, TONE_FAINT, "  with %s", common.data);
    text_free(&common);

    Grid *grid = grid_new();
    for (size_t k = 0; k < MIN(count, most); k++) {
        grid_row(grid, result_failed(rows[k]) ? TONE_BAD : TONE_PLAIN);
        grid_cell(grid, "id", ALIGN_LEFT, "%.*s", SHORT_ID, rows[k]->id);
        rows_add_values(grid, rows[k], PART_CASE, &cases);
        rows_add_values(grid, rows[k], PART_AXES, &axes);
        add_traced_sizes(grid, rows[k]);
        add_figures(grid, rows[k]->extra);
        rows_add_notes(grid, rows[k], result_failed(rows[k]),
                       ~(unsigned)(FLAG_DIFFERENT_ANSWER | FLAG_WEAK_CHECK));
    }
    grid_print(grid, printer);
    if (count > most)
        printer_line(printer, TONE_FAINT, "%zu more rows: --all shows them, and --set narrows the space.",
                     count - most);
    free(cases.items);
    free(axes.items);
}

static void print_picture(const Printer *printer, const Run *run, Result *const *rows, size_t count)
{
    printer_blank(printer);
    if (count > 1) {
        printer_line(
            printer, TONE_FAINT,
            "To draw which lane touches which bytes, add --id %.*s. A second --id sets two side by side.",
            SHORT_ID, rows[0]->id);
    } else if (count) {
        Text text = {0};
        picture_draw(&text, json_object_get(rows[0]->extra, "access_picture"));
        fputs(text.length ? text.data : "", printer->file);
        text_free(&text);
    } else if (!run->complete) {
        printer_line(printer, TONE_WARNING, "It was stopped before a variant of %s was traced.", run->spec);
    } else {
        printer_line(printer, TONE_WARNING, "No variant of %s made an access that can be traced.", run->spec);
    }
}

void summary_print(FILE *file, const Run *run, const TableOptions *options)
{
    const Printer printer = printer_new(file, false);
    Result **rows = memory_new(run->count + 1, sizeof(Result *));
    size_t count = 0;
    for (size_t k = 0; k < run->count; k++) {
        const json_t *figures = run->results[k]->extra;
        if (json_object_get(figures, "load_efficiency") || json_object_get(figures, "store_efficiency") ||
            json_object_get(figures, "bank_conflicts"))
            rows[count++] = run->results[k];
    }
    char *title = string_format("%s: the cost of one request by a warp of %d", run->spec,
                                (int)data_integer(run->device, "warp"));
    printer_heading(&printer, 1, title);
    free(title);
    if (count)
        print_rows(&printer, rows, count, options->all ? count : options->top ? options->top : USUAL_ROWS);
    failures_print(&printer, run, options->all);
    print_picture(&printer, run, rows, count);
    free(rows);
}
