#include "runtime/worker/check/tools.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { TOOL_BLOCK = 256, TOOL_BLOCKS_AN_SM = 8, WORKSPACE_BYTES = 4 << 20 };
enum { TALLY_BYTES = HD_TALLIES * sizeof(hd_tally), SLOTS = WORKSPACE_BYTES / sizeof(uint64_t) };

static bool launch_tool(const Checker *checker, Tool tool, uint64_t work, void **arguments, Error *error)
{
    const uint64_t resident = (uint64_t)TOOL_BLOCKS_AN_SM * checker->multiprocessors;
    const unsigned blocks = (unsigned)MAX(1, MIN((work + TOOL_BLOCK - 1) / TOOL_BLOCK, resident));
    return checker->launch(tool, blocks, resident ? TOOL_BLOCK : 1, arguments, error);
}

static bool upload(const Checker *checker, Address to, const void *from, uint64_t bytes, Error *error)
{
    return checker->copy(to, (Address)from, bytes, 0, true, error);
}

static bool download(const Checker *checker, void *to, Address from, uint64_t bytes, Error *error)
{
    return checker->copy((Address)to, from, bytes, 0, true, error);
}

bool tools_start(Checker *checker, Error *error)
{
    return checker->allocate(MEMORY_DEVICE, WORKSPACE_BYTES, &checker->workspace, error) &&
           (!checker->l2_bytes ||
            (checker->allocate(MEMORY_DEVICE, 2 * checker->l2_bytes, &checker->evictor, error) &&
             checker->set(checker->evictor, 0, 2 * checker->l2_bytes, 0, error) &&
             tool_evict(checker, error)));
}

bool tool_evict(const Checker *checker, Error *error)
{
    Address evictor = checker->evictor;
    uint64_t quads = 2 * checker->l2_bytes / sizeof(hd_quad);
    void *arguments[] = {&evictor, &quads};
    return !quads || checker->launch(TOOL_EVICT, (unsigned)((quads + TOOL_BLOCK - 1) / TOOL_BLOCK),
                                     TOOL_BLOCK, arguments, error);
}

static bool fill_from_file(const Checker *checker, hd_view view, const Fill *fill, Error *error)
{
    FILE *file = fopen(fill->path, "rbe");
    if (!file)
        return error_set(error, ERROR_USAGE, "cannot read %s: %s", fill->path, strerror(errno));
    char *chunk = NEW(char, WORKSPACE_BYTES);
    hd_view packed = view;
    packed.memory = (hd_quad *)checker->workspace;
    unsigned swap = fill->swap;
    bool ok = true;
    for (uint64_t start = 0; ok && start < view.count; start += packed.count) {
        packed.count = MIN(WORKSPACE_BYTES / view.format.bytes, view.count - start);
        void *arguments[] = {&view, &packed, &start, &swap};
        ok = ((fseeko(file, (off_t)(fill->start_bytes + start * view.format.bytes), SEEK_SET) == 0 &&
               fread(chunk, view.format.bytes, packed.count, file) == packed.count) ||
              error_set(error, ERROR_USAGE, "%s became shorter during the run", fill->path)) &&
             upload(checker, checker->workspace, chunk, packed.count * view.format.bytes, error) &&
             launch_tool(checker, TOOL_UNPACK, packed.count, arguments, error);
    }
    free(chunk);
    fclose(file);
    return ok;
}

hd_fill fill_for_kernel(const Fill *fill, const ElementType *type)
{
    // The largest integers of 64 bits are no doubles, and would round up out of their type.
    const double highest =
        fmin(element_highest(type).real, element_is_float(type) ? INFINITY : 0x1.fffffffffffffp62);
    const double lowest = type->format.is_signed ? -highest - !element_is_float(type) : 0;
    const hd_fill made = {fill->seed, fill->lo_integer, fill->hi_integer,     fill->lo,   fill->hi,
                          lowest,     highest,          (unsigned)fill->kind, fill->whole};
    return made;
}

bool tool_fill(const Checker *checker, const Buffer *buffer, Address memory, const Fill *fill, Error *error)
{
    hd_view view = buffer_view(buffer, memory);
    hd_fill how = {};
    void *arguments[] = {&view, &how};
    if (!launch_tool(checker, TOOL_POISON, view.quads, arguments, error))
        return false;
    if (!fill || fill->kind == FILL_NONE)
        return true;
    how = fill_for_kernel(fill, buffer->plan->type);
    return fill->kind == FILL_FILE ? fill_from_file(checker, view, fill, error)
                                   : launch_tool(checker, how.kind < HD_NORMAL ? TOOL_FILL : TOOL_DRAW,
                                                 view.count, arguments, error);
}

static bool gather(const Checker *checker, hd_view view, uint64_t *positions_then_bits, size_t count,
                   Error *error)
{
    Address slots = checker->workspace;
    for (size_t done = 0; done < count; done += SLOTS) {
        uint64_t part = MIN(count - done, (size_t)SLOTS);
        void *arguments[] = {&view, &slots, &part};
        if (!upload(checker, slots, positions_then_bits + done, part * sizeof(uint64_t), error) ||
            !launch_tool(checker, TOOL_GATHER, part, arguments, error) ||
            !download(checker, positions_then_bits + done, slots, part * sizeof(uint64_t), error))
            return false;
    }
    return true;
}

bool tool_read(const Checker *checker, const Buffer *buffer, Address memory, const uint64_t *indices,
               uint64_t first, size_t count, uint64_t *bits, Error *error)
{
    const hd_view layout = buffer_layout(buffer);
    for (size_t k = 0; k < count; k++)
        bits[k] = hd_position(&layout, indices ? indices[k] : first + k);
    return gather(checker, buffer_view(buffer, memory), bits, count, error);
}

bool tool_read_position(const Checker *checker, const Buffer *buffer, Address memory, uint64_t position,
                        uint64_t *bits, Error *error)
{
    *bits = position;
    return gather(checker, buffer_view(buffer, memory), bits, 1, error);
}

bool tool_write(const Checker *checker, const Buffer *buffer, Address memory, const Elements *elements,
                Error *error)
{
    const hd_view layout = buffer_layout(buffer);
    hd_view view = buffer_view(buffer, memory);
    Address slots = checker->workspace;
    uint64_t *staged = NEW(uint64_t, MIN(2 * elements->count, (size_t)SLOTS));
    bool ok = true;
    for (size_t done = 0; ok && done < elements->count; done += SLOTS / 2) {
        uint64_t part = MIN(elements->count - done, (size_t)SLOTS / 2);
        for (size_t k = 0; k < part; k++) {
            staged[k] = elements->bits[done + k];
            staged[part + k] = hd_position(&layout, elements->indices[done + k]);
        }
        void *arguments[] = {&view, &slots, &part};
        ok = upload(checker, slots, staged, 2 * part * sizeof *staged, error) &&
             launch_tool(checker, TOOL_SCATTER, part, arguments, error);
    }
    free(staged);
    return ok;
}

bool tools_clear(const Checker *checker, size_t tallies, Error *error)
{
    return !tallies || checker->set(checker->workspace, 0, tallies * TALLY_BYTES, 0, error);
}

bool tool_add_checksum(const Checker *checker, const Buffer *buffer, Address memory, size_t tally,
                       Error *error)
{
    hd_view view = buffer_view(buffer, memory);
    Address tallies = checker->workspace + tally * TALLY_BYTES;
    void *arguments[] = {&view, &tallies};
    return launch_tool(checker, TOOL_CHECKSUM, view.quads, arguments, error);
}

bool tool_add_comparison(const Checker *checker, const Buffer *buffer, Address memory, Address expected,
                         const hd_allowance *allowance, unsigned launches, size_t tally, Error *error)
{
    hd_view view = buffer_view(buffer, memory);
    hd_allowance allowed = *allowance;
    uint64_t valid = !expected         ? 0
                     : allowed.bitwise ? view.count
                                       : buffer->valid,
             wanted = launches * buffer->checksum;
    Address tallies = checker->workspace + tally * TALLY_BYTES,
            checksums = launches ? tallies + TALLY_BYTES : 0;
    void *arguments[] = {&view, &expected, &allowed, &valid, &checksums, &wanted, &tallies};
    return (!launches || tool_add_checksum(checker, buffer, memory, tally + 1, error)) &&
           launch_tool(checker, TOOL_COMPARE, view.quads, arguments, error);
}

bool tool_add_rows(const Checker *checker, const Buffer *first_column, size_t tally, Error *error)
{
    Address columns = first_column->columns, tallies = checker->workspace + tally * TALLY_BYTES;
    unsigned count = first_column->column_count;
    uint64_t rows = first_column->valid;
    void *arguments[] = {&columns, &count, &rows, &tallies};
    return launch_tool(checker, TOOL_ROWS, rows, arguments, error);
}

bool tools_collect(const Checker *checker, size_t tallies, hd_tally *totals, Error *error)
{
    hd_tally *parts = NEW(hd_tally, tallies * HD_TALLIES);
    const bool ok = !tallies || download(checker, parts, checker->workspace, tallies * TALLY_BYTES, error);
    for (size_t k = 0; k < tallies; k++) {
        hd_tally total = {};
        for (const hd_tally *part = parts + k * HD_TALLIES; part < parts + (k + 1) * HD_TALLIES; part++) {
            total.sum += part->sum;
            total.count += part->count;
            total.earliest = MAX(total.earliest, part->earliest);
            total.worst = MAX(total.worst, part->worst);
        }
        total.earliest = ~total.earliest;
        totals[k] = total;
    }
    free(parts);
    return ok;
}

bool tool_checksum(const Checker *checker, const Buffer *buffer, Address memory, uint64_t *checksum,
                   Error *error)
{
    hd_tally total = {};
    const bool ok = tools_clear(checker, 1, error) && tool_add_checksum(checker, buffer, memory, 0, error) &&
                    tools_collect(checker, 1, &total, error);
    *checksum = total.sum;
    return ok;
}

bool tool_magnitude(const Checker *checker, const Buffer *buffer, Address memory, double ceiling,
                    double *magnitude, Error *error)
{
    enum { EXPONENT_BIAS = 1023 };
    hd_view view = buffer_view(buffer, memory);
    view.count = buffer->valid;
    Address tallies = checker->workspace;
    void *arguments[] = {&view, &ceiling, &tallies};
    hd_tally total = {};
    const bool ok = tools_clear(checker, 1, error) &&
                    launch_tool(checker, TOOL_MAGNITUDE, view.count, arguments, error) &&
                    tools_collect(checker, 1, &total, error);
    *magnitude =
        total.count ? exp2(fmin((double)total.sum / (double)total.count - EXPONENT_BIAS + 1, 1023)) : 0;
    return ok;
}

Finding finding_in(const Buffer *buffer, Address left, Address right, hd_sought sought)
{
    const Finding finding = {buffer_view(buffer, left), buffer_view(buffer, right), sought, buffer->allowance,
                             buffer->valid};
    return finding;
}

static bool launch_search(const Checker *checker, const Finding *finding, hd_search search, hd_tally *found,
                          Error *error)
{
    hd_view left = finding->left, right = finding->right;
    Address tallies = checker->workspace;
    void *arguments[] = {&left, &right, &search, &tallies};
    return tools_clear(checker, 2, error) &&
           launch_tool(checker, TOOL_FIND, search.valid, arguments, error) &&
           tools_collect(checker, 1, found, error);
}

static int by_hash(const void *a, const void *b)
{
    const uint64_t first = hd_mix(*(const uint64_t *)a), second = hd_mix(*(const uint64_t *)b);
    return order_u64(&first, &second);
}

bool tool_find(const Checker *checker, const Finding *finding, hd_tally *found, Elements *listed,
               Error *error)
{
    hd_search search = {finding->allowance, finding->valid, NULL,
                        2 * MOST_LISTED,    ~0ULL,          (unsigned)finding->sought};
    if (!launch_search(checker, finding, search, found, error))
        return false;
    if (!listed || !found->count)
        return true;
    const Address list = checker->workspace + TALLY_BYTES; // its count is cleared as tally 1
    search.list = (hd_pattern *)list;
    search.chance = found->count > MOST_LISTED ? ~0ULL / found->count * MOST_LISTED : ~0ULL;
    uint64_t count = 0;
    if (!launch_search(checker, finding, search, found, error) ||
        !download(checker, &count, list, sizeof count, error))
        return false;
    listed->count = (size_t)MIN(count, (uint64_t)search.room);
    listed->indices = NEW(uint64_t, listed->count);
    listed->bits = NEW(uint64_t, listed->count);
    const bool ok =
        download(checker, listed->indices, list + sizeof count, listed->count * sizeof count, error);
    qsort(listed->indices, listed->count, sizeof count,
          by_hash); // repeatable, and any start of it is spread out
    return ok;
}
