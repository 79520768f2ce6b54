#include "runtime/backend/emu/heap.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// The guard is wide so that an index which is far off still misses the neighbours. It costs only addresses.
enum { ALIGNMENT = 512, GUARD_BYTES = 64 << 20, WORTH_CHECKING_BYTES = 16 << 20 };

typedef struct Mapping {
    Allocation allocation;
    char *start;
    size_t bytes;
    struct Mapping *next;
} Mapping;

static Mapping *mappings;

// The number that follows `label` in one of the kernel's files, or `absent`.
static uint64_t read_number(const char *path, const char *label, uint64_t absent)
{
    Text text = {0};
    Error ignored;
    const char *found = file_read(path, 1 << 16, &text, &ignored) ? strstr(text.data, label) : NULL;
    char *end = NULL;
    const uint64_t number = found ? strtoull(found + strlen(label), &end, 10) : 0;
    const bool present = found && end != found + strlen(label);
    text_free(&text);
    return present ? number : absent;
}

uint64_t emu_heap_total_bytes(void)
{
    const uint64_t host = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return MIN(host, read_number("/sys/fs/cgroup/memory.max", "", host));
}

uint64_t emu_heap_free_bytes(void)
{
    const uint64_t total = emu_heap_total_bytes();
    const uint64_t available = read_number("/proc/meminfo", "MemAvailable:", total / 1024) * 1024;
    const uint64_t used = read_number("/sys/fs/cgroup/memory.stat", "anon ", 0);
    return MIN(available, total - MIN(used, total));
}

static size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

void *emu_heap_allocate(size_t bytes, const char *what, Error *error)
{
    // Linux would grant the mapping, and kill some process once it was filled.
    const bool fits = bytes < WORTH_CHECKING_BYTES || bytes <= emu_heap_free_bytes();
    const size_t open_bytes = round_up(bytes, (size_t)sysconf(_SC_PAGESIZE));
    const size_t mapped_bytes = open_bytes + 2 * (size_t)GUARD_BYTES;
    char *start = fits ? mmap(NULL, mapped_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : MAP_FAILED;
    if (start == MAP_FAILED || mprotect(start + GUARD_BYTES, open_bytes, PROT_READ | PROT_WRITE) != 0) {
        if (start != MAP_FAILED)
            munmap(start, mapped_bytes);
        error_cause(error, CAUSE_MEMORY, "the emulator cannot allocate %s; the host has %s free",
                    size_text(bytes).text, size_text(emu_heap_free_bytes()).text);
        return NULL;
    }
    if (bytes >= WORTH_CHECKING_BYTES) // threads stride through large buffers, a page or more at a step
        madvise(start + GUARD_BYTES, open_bytes, MADV_HUGEPAGE);
    const Mapping mapping = {{start + GUARD_BYTES + open_bytes - round_up(bytes, ALIGNMENT), bytes, what},
                             start,
                             mapped_bytes,
                             mappings};
    mappings = memory_copy(&mapping, sizeof mapping);
    return mapping.allocation.start;
}

void emu_heap_release(void *start)
{
    Mapping **link = &mappings;
    while (*link && (*link)->allocation.start != start)
        link = &(*link)->next;
    Mapping *mapping = *link;
    if (!mapping)
        return;
    *link = mapping->next;
    munmap(mapping->start, mapping->bytes);
    free(mapping);
}

const Allocation *emu_heap_find(const void *address)
{
    for (const Mapping *mapping = mappings; mapping; mapping = mapping->next)
        if ((uintptr_t)address - (uintptr_t)mapping->start < mapping->bytes)
            return &mapping->allocation;
    return NULL;
}
