#include "collector/node/process_memory.h"

#include "collector/node/procfs.h"

#include <unistd.h>

#define PAGEMAP_PRESENT (1ULL << 63)

struct process_memory {
    int mem, pagemap;
};

struct process_memory *process_memory_open(pid_t tid)
{
    struct process_memory *memory = g_new(struct process_memory, 1);
    *memory = (struct process_memory){procfs_open("/proc/%d/mem", tid),
                                      procfs_open("/proc/%d/pagemap", tid)};
    return memory;
}

void process_memory_close(struct process_memory *memory)
{
    if (memory->mem >= 0)
        close(memory->mem);
    if (memory->pagemap >= 0)
        close(memory->pagemap);
    g_free(memory);
}

/* How many of the bytes lie before the first page that is not resident. */
static size_t resident_size(const struct process_memory *memory, uint64_t address, size_t size)
{
    uint64_t page_size = (uint64_t)getpagesize();
    uint64_t page = address / page_size;
    uint64_t end_page = (address + size + page_size - 1) / page_size;
    for (bool is_resident = true; is_resident && page < end_page;) {
        uint64_t entries[64];
        size_t wanted = MIN(end_page - page, G_N_ELEMENTS(entries)) * sizeof *entries;
        is_resident = pread(memory->pagemap, entries, wanted, (off_t)(page * sizeof *entries)) ==
                      (ssize_t)wanted;
        for (size_t i = 0; is_resident && i < wanted / sizeof *entries; i++) {
            is_resident = entries[i] & PAGEMAP_PRESENT;
            page += is_resident;
        }
    }
    return page * page_size > address ? MIN(size, page * page_size - address) : 0;
}

size_t process_memory_fetch(const struct process_memory *memory, uint64_t address, void *bytes,
                            size_t size)
{
    ssize_t copied = size ? pread(memory->mem, bytes, size, (off_t)address) : 0;
    return (size_t)MAX(copied, 0);
}

size_t process_memory_copy(const struct process_memory *memory, uint64_t address, void *bytes,
                           size_t size)
{
    return process_memory_fetch(memory, address, bytes, resident_size(memory, address, size));
}

size_t process_memory_read(pid_t tid, uint64_t address, void *bytes, size_t size)
{
    struct process_memory *memory = process_memory_open(tid);
    size_t copied = process_memory_copy(memory, address, bytes, size);
    process_memory_close(memory);
    return copied;
}
