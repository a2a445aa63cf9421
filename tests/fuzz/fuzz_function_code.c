/* A stored function, through the loop finder, the listing and the slicer. Input that does not
 * decode as a stored function is used as plain machine code. */
#include "analyzer/code/loops/loop_row.h"
#include "analyzer/query/annotate/assembly.h"
#include "binary/loops/function_loops.h"
#include "binary/slicer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_loops(const struct function_loops *loops)
{
    for (uint32_t loop = 0; loop < loops->forest.loop_count; loop++) {
        struct loop row = function_loops_describe(loops, loop, 128);
        struct loop_members members = function_loops_members(loops, loop);
        g_assert_cmpuint(row.instructions, <=, members.own_count);
        for (uint32_t i = 0; i < members.own_count; i++) {
            uint64_t address = loops->listing.instructions[members.instructions[i]].address;
            g_assert_cmpuint(function_loops_at(loops, address), ==, loop);
        }
    }
}

static void walk_instructions(const struct listing *listing)
{
    struct error error;
    struct assembly_writer *writer = assembly_writer_create(listing, &error);
    g_assert_nonnull(writer);
    struct slicer *slicer = slicer_create(listing);
    for (uint32_t i = 0; i < listing->count; i++) {
        g_assert_nonnull(assembly_text(writer, i));
        const struct operation *operation = slicer_operation(slicer, i);
        slicer_definitions(slicer, i, operation->base, DEFINITIONS_MAX);
        if (operation->kind == OPERATION_LOAD)
            slicer_bound(slicer, i, operation->index);
    }
    slicer_destroy(slicer);
    assembly_writer_destroy(writer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    struct function_code *code = function_code_decode(data, size);
    if (!code) {
        code = function_code_create(data[0] & 1 ? ARCH_X86_64 : ARCH_AARCH64, NULL);
        function_code_add_fragment(code, 0x1000, data + 1, size - 1);
    }
    struct function_loops loops;
    function_loops_init(&loops, code);
    check_loops(&loops);
    walk_instructions(&loops.listing);
    function_loops_deinit(&loops);
    function_code_destroy(code);
    return 0;
}
