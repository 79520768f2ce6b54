#include "runtime/report/failures.h"

#include "gen/base/key_set.h"
#include "gen/base/memory.h"
#include "runtime/report/figures.h"

#include <ctype.h>
#include <string.h>

enum { MOST_GROUPS = 8, MOST_LINES = 12 };

typedef struct {
    Result **members;
    size_t count, place;
} Group;

// Reasons that differ only in their numbers, such as the first bad index, are one reason.
static Hash reason_shape(const Result *result)
{
    Text shape = {0};
    text_printf(&shape, "%d %s ", (int)result->status, result_cause_name(result));
    for (const char *c = result->reason; c && *c; c++) {
        if (isdigit((unsigned char)*c))
            c += strspn(c, "0123456789abcdefxABCDEF.,+-") - 1;
        else if (*c != '-' && *c != ' ')
            text_add(&shape, c, 1);
    }
    const Hash hash = hash_string(shape.data);
    text_free(&shape);
    return hash;
}

static int compare_groups(const void *left, const void *right)
{
    const Group *a = left, *b = right;
    if (result_failed(a->members[0]) != result_failed(b->members[0]))
        return result_failed(a->members[0]) ? -1 : 1;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return a->place < b->place ? -1 : 1;
}

static Group *group_failures(const Run *run, size_t *count)
{
    Group *groups = NULL;
    KeySet shapes = {0};
    for (size_t k = 0; k < run->count; k++) {
        if (run->results[k]->status < STATUS_SKIPPED)
            continue;
        size_t place;
        if (key_set_add(&shapes, reason_shape(run->results[k]).hex, &place) || !groups) {
            groups = memory_grow(groups, *count, sizeof *groups);
            groups[(*count)++] = (Group){.place = k};
        }
        Group *group = &groups[place];
        group->members = memory_grow(group->members, group->count, sizeof(Result *));
        group->members[group->count++] = run->results[k];
    }
    key_set_free(&shapes);
    if (groups)
        qsort(groups, *count, sizeof *groups, compare_groups);
    return groups;
}

static void print_group(const Printer *printer, const Group *group, const Names varying[2], bool all)
{
    const Result *first = group->members[0];
    Text line = {0}, common = {0};
    figure_common(&common, group->members, group->count, PART_CASE, &varying[PART_CASE]);
    figure_common(&common, group->members, group->count, PART_AXES, &varying[PART_AXES]);
    text_printf(&line, "%s %s", figure_count((double)group->count).text, status_name(first->status));
    if (first->cause && !string_equal(result_cause_name(first), status_name(first->status)))
        text_printf(&line, " (%s)", result_cause_name(first));
    if (common.length)
        text_printf(&line, "%s with%s", group->count > 1 ? ", all" : "", common.data);
    text_printf(&line, "%s %s", group->count > 1 ? ", such as" : ", id", first->id);
    printer_item(printer, result_failed(first) ? TONE_BAD : TONE_PLAIN, line.data);
    if (first->reason)
        printer_block(printer, first->reason, all ? 0 : MOST_LINES);
    text_free(&line);
    text_free(&common);
}

void failures_print(const Printer *printer, const Run *run, bool all)
{
    size_t count = 0;
    Group *groups = group_failures(run, &count);
    if (!groups)
        return;
    const Names varying[2] = {results_names(run->results, run->count, PART_CASE),
                              results_names(run->results, run->count, PART_AXES)};
    for (size_t k = 0; k < count && (all || k < MOST_GROUPS); k++) {
        const bool failed = result_failed(groups[k].members[0]);
        if (k == 0 || failed != result_failed(groups[k - 1].members[0])) {
            printer_blank(printer);
            printer_heading(printer, 2, failed ? "Failed" : "Skipped");
        }
        print_group(printer, &groups[k], varying, all);
    }
    if (!all && count > MOST_GROUPS)
        printer_line(printer, TONE_FAINT, "  ... %zu more reasons with --all", count - MOST_GROUPS);
    for (size_t k = 0; k < count; k++)
        free(groups[k].members);
    free(groups);
    free(varying[PART_CASE].items);
    free(varying[PART_AXES].items);
}
