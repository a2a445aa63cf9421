#include "collector/tasks/system_calls.h"

#include "collector/code/address_map.h"
#include "common/golden_ratio.h"
#include "common/libraries.h"
#include "launch/sample_registers.h"

/* A row may be used again for another module, so its path is remembered too. */
struct known_module {
    spool_text path;
    enum library_kind kind;
};

struct system_calls {
    const struct address_spaces *spaces;
    GArray *modules; /* by row */
};

struct system_calls *system_calls_create(const struct address_spaces *spaces)
{
    struct system_calls *calls = g_new(struct system_calls, 1);
    *calls = (struct system_calls){spaces, g_array_new(FALSE, TRUE, sizeof(struct known_module))};
    return calls;
}

static enum library_kind kind_of(struct system_calls *calls, uint32_t row)
{
    const struct spool_task *spool = calls->spaces->spool;
    spool_text path = g_array_index(spool->modules, struct spool_module, row).path;
    if (row >= calls->modules->len)
        g_array_set_size(calls->modules, row + 1);
    struct known_module *known = &g_array_index(calls->modules, struct known_module, row);
    if (known->path != path)
        *known = (struct known_module){path, library_kind(spool_task_text(spool, path))};
    return known->kind;
}

static struct function_index *functions_of(struct system_calls *calls, uint32_t row)
{
    struct module *module = modules_find(calls->spaces->modules, row);
    if (module && !module->loop_functions)
        module->loop_functions = function_index_create(module->file.elf);
    return module ? module->loop_functions : NULL;
}

bool system_calls_returned(const struct system_calls *calls, const struct unwind_frame *leaf,
                           const uint64_t *registers G_GNUC_UNUSED)
{
#if defined(__x86_64__)
    /* The instruction leaves its return address in rcx, which rules out nearly all samples. */
    static const uint8_t instruction[] = {0x0f, 0x05};
    if (registers[PERF_REG_X86_CX] != registers[SAMPLE_REGISTER_PC])
        return false;
#else
    static const uint8_t instruction[] = {0x01, 0x00, 0x00, 0xd4};
#endif
    const struct module *module = modules_find(calls->spaces->modules, leaf->module);
    size_t size = 0;
    const uint8_t *code =
        module ? elf_file_bytes(module->file.elf, leaf->address - sizeof instruction, &size) : NULL;
    return size >= sizeof instruction && memcmp(code, instruction, sizeof instruction) == 0;
}

/* The vDSO enters the kernel only for a clock that it cannot read itself, such as CPU time. */
unsigned system_calls_return_ticks(const struct system_calls *calls,
                                   const struct unwind_frame *leaf)
{
    const struct spool_task *spool = calls->spaces->spool;
    spool_text path = g_array_index(spool->modules, struct spool_module, leaf->module).path;
    return strcmp(spool_task_text(spool, path), VDSO_PATH) == 0 ? TICKS_PER_CLOCK_RETURN_SAMPLE
                                                                : TICKS_PER_RETURN_SAMPLE;
}

enum kernel_cause system_calls_runtime(struct system_calls *calls, const struct call_chain *chain)
{
    /* The program's own code runs beneath the OpenMP runtime, so there only the caller of the C
     * library counts. */
    bool is_innermost = true, is_openmp = false;
    for (size_t i = 0; i < chain->count; i++) {
        enum library_kind kind = kind_of(calls, chain->frames[i].module);
        if (kind == LIBRARY_MPI || kind == LIBRARY_MPI_SUPPORT)
            return CAUSE_MPI;
        is_openmp |= is_innermost && kind == LIBRARY_OPENMP;
        is_innermost &= kind == LIBRARY_C || kind == LIBRARY_PTHREAD;
    }
    return is_openmp ? CAUSE_OPENMP : CAUSE_OTHER;
}

uint32_t system_calls_fork(struct system_calls *calls, const struct call_chain *chain)
{
    uint64_t hash = 0;
    for (size_t i = chain->quality == CHAIN_TRUNCATED ? 0 : chain->count; i-- > 0;) {
        const struct unwind_frame *frame = &chain->frames[i];
        if (kind_of(calls, frame->module) == LIBRARY_OPENMP)
            return (uint32_t)(hash >> 32) | 1;
        hash = (hash + frame->address + frame->module) * GOLDEN_MULTIPLIER;
    }
    return 0;
}

enum kernel_cause system_calls_cause(struct system_calls *calls, const struct call_chain *chain)
{
    enum {
        WRAPPER_FRAMES = 4 /* newer C libraries make the call in helpers */
    };
    enum kernel_cause cause = system_calls_runtime(calls, chain);
    uint32_t row = chain->frames[0].module;
    struct function_index *functions = cause == CAUSE_OTHER ? functions_of(calls, row) : NULL;
    for (size_t i = 0; functions && i < MIN(chain->count, WRAPPER_FRAMES); i++) {
        struct function_extent extent;
        if (chain->frames[i].module == row &&
            function_index_find(functions, chain->frames[i].address, &extent) && extent.symbol &&
            c_function_is_io_call(extent.symbol))
            return CAUSE_IO;
    }
    return cause;
}

uint64_t system_calls_find(struct system_calls *calls, const struct address_space *space,
                           const char *name)
{
    struct code_map map = address_map_view(space->map);
    for (size_t i = 0; i < map.count; i++) {
        const struct code_mapping *mapping = &map.mappings[i];
        enum library_kind kind = kind_of(calls, mapping->module);
        struct function_index *functions = kind == LIBRARY_C || kind == LIBRARY_PTHREAD
                                               ? functions_of(calls, mapping->module)
                                               : NULL;
        struct function_extent any, extent;
        if (functions && function_index_next(functions, 0, &any) &&
            function_index_find_symbol(functions, name, any.address, &extent))
            return extent.address + mapping->bias;
    }
    return 0;
}

const char *system_calls_c_function(struct system_calls *calls, const struct unwind_frame *frame)
{
    enum library_kind kind = kind_of(calls, frame->module);
    struct function_index *functions =
        kind == LIBRARY_C || kind == LIBRARY_PTHREAD ? functions_of(calls, frame->module) : NULL;
    struct function_extent extent;
    return functions && function_index_find(functions, frame->address, &extent) ? extent.symbol
                                                                                : NULL;
}
