#include "runtime/export/buffers.h"

#include "gen/base/file.h"

#include <inttypes.h>
#include <math.h>

#define NEXT_LINE "\n         "

typedef struct {
    Text text;
    const char *folder;
    ExportFiles *files;
    Error *error;
} Writer;

static void add_real(Text *text, double value, const char *after)
{
    if (isfinite(value))
        text_printf(text, "%.17g%s%s", value, value == 0 && signbit(value) ? ".0" : "", after);
    else
        text_printf(text, "%s%s", isnan(value) ? "NAN" : value < 0 ? "-INFINITY" : "INFINITY", after);
}

static void add_sizes(Text *text, const char *field, const uint64_t *sizes, unsigned rank)
{
    text_printf(text, ", .%s = {", field);
    for (unsigned d = 0; d < rank; d++)
        text_printf(text, "%" PRIu64 "%s", sizes[d], d + 1 < rank ? ", " : "}");
}

static bool add_file(Writer *writer, const Fill *fill)
{
    Text data = {0};
    const bool ok = file_read(fill->path, SIZE_MAX / 2, &data, writer->error);
    char *name = string_format("data/%s.bin", hash_bytes(data.data, data.length).hex);
    export_files_add(writer->files, writer->folder, name, fill->path, true);
    text_printf(&writer->text, "{.kind = FILL_FILE, .path = \"%s\", .start_bytes = %" PRIu64 ", .swap = %d}",
                name, fill->start_bytes, fill->swap);
    free(name);
    text_free(&data);
    return ok;
}

static bool add_fill(Writer *writer, const Fill *fill)
{
    Text *text = &writer->text;
    if (fill->kind == FILL_FILE)
        return add_file(writer, fill);
    text_printf(text,
                "{.kind = FillKind(%d), .seed = %" PRIu64 "u, .whole = %d, .lo_integer = int64_t(%" PRIu64
                "u), .hi_integer = int64_t(%" PRIu64 "u), .lo = ",
                fill->kind, fill->seed, fill->whole, (uint64_t)fill->lo_integer, (uint64_t)fill->hi_integer);
    add_real(text, fill->lo, ", .hi = ");
    add_real(text, fill->hi, "}");
    return true;
}

static bool add_buffer(Writer *writer, const PlanBuffer *buffer, unsigned passes)
{
    Text *text = &writer->text;
    text_printf(
        text,
        "{.name = \"%s\", .type = element_type(\"%s\"), .role = Role(%d), .memory = MemoryKind(%d)," NEXT_LINE
        ".count = %" PRIu64 ", .offset = %" PRIu64 ", .rank = %u",
        buffer->name, buffer->type->name, buffer->role, buffer->memory, buffer->count, buffer->offset,
        buffer->rank);
    add_sizes(text, "shape", buffer->shape, buffer->rank);
    add_sizes(text, "strides", buffer->strides, buffer->rank);
    bool ok = true;
    for (unsigned pass = 0; ok && buffer->fills[0].kind != FILL_NONE && pass < passes; pass++) {
        text_append(text, pass ? "," NEXT_LINE "          " : "," NEXT_LINE ".fills = {");
        ok = add_fill(writer, &buffer->fills[pass]);
        text_append(text, pass + 1 == passes ? "}" : "");
    }
    if (ok && buffer->answer.kind != FILL_NONE) {
        text_append(text, "," NEXT_LINE ".answer = ");
        ok = add_fill(writer, &buffer->answer);
    }
    text_printf(text, "," NEXT_LINE ".compare = Compare(%d), .has_tolerance = %d, .tolerance = {",
                buffer->compare, buffer->has_tolerance);
    add_real(text, buffer->tolerance.absolute, ", ");
    add_real(text, buffer->tolerance.relative, "}," NEXT_LINE);
    text_printf(text, ".tolerance_from = %d, .counted_by = %d, .expect = %d, .reduction = %d}",
                buffer->tolerance_from, buffer->counted_by, buffer->expect, buffer->reduction);
    return ok;
}

bool buffers_as_source(const Plan *plan, const char *folder, ExportFiles *files, Strings *initializers,
                       Error *error)
{
    Writer writer = {.folder = folder, .files = files, .error = error};
    bool ok = true;
    for (size_t k = 0; ok && k < plan->buffer_count; k++) {
        ok = add_buffer(&writer, &plan->buffers[k], plan->passes);
        strings_add(initializers, writer.text.data);
        text_free(&writer.text);
    }
    return ok;
}
