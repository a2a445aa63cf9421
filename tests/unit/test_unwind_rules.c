/* The unwind rules that are derived from code must match the compiler's tables, over the whole C
 * library. A damaged table must give no rule. */
#include "binary/instruction.h"
#include "collector/unwind/module.h"
#include "collector/unwind/table_row.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    LOCATIONS = 3000
};

struct tally {
    unsigned compared, answered, wrong;
};

typedef const struct unwind_rule *code_reading(struct unwind_module *module,
                                               struct code_location location);

static bool saves_alike(const struct unwind_rule *table, const struct unwind_rule *code)
{
    struct register_rule expected = table->registers[REGISTER_FP];
    struct register_rule found = code->registers[REGISTER_FP];
    return expected.kind != RULE_LOAD || found.kind != RULE_LOAD || expected.base != found.base ||
           expected.offset == found.offset;
}

static void compare(const struct unwind_rule *table, const struct unwind_rule *code,
                    struct tally *tally)
{
    tally->compared++;
    if (!code || code->cfa.base != table->cfa.base)
        return;
    tally->answered++;
    tally->wrong += !unwind_rules_agree(table, code) || !saves_alike(table, code);
}

/* The first return address in the function that holds `address`, from there on. */
static bool find_return(const struct elf_file *file, const struct frame_ranges *ranges,
                        uint64_t address, struct code_location *location)
{
    struct frame_entry entry;
    if (!frame_ranges_find(ranges, address, &entry))
        return false;
    for (uint64_t at = entry.code.address; at < entry.code.address + entry.code.size;) {
        size_t size;
        const uint8_t *bytes = elf_file_bytes(file, at, &size);
        struct instruction instruction = decoder_for(ARCH_NATIVE)->decode(bytes, size, at);
        at += instruction.size;
        *location = (struct code_location){at, .is_return = true};
        if (at > address && flow_is_call(instruction.flow))
            return true;
    }
    return false;
}

static struct tally compare_in_library(code_reading *read)
{
    Dl_info library;
    struct error error;
    assert_true(dladdr(dlsym(RTLD_NEXT, "gnu_get_libc_version"), &library));
    struct elf_file *file = elf_file_open(library.dli_fname, &error);
    assert_non_null(file);
    struct elf_span text;
    assert_true(elf_file_section(file, ".text", &text));
    struct rule_cache *cache = rule_cache_create();
    struct unwind_module *module = module_create(cache, file);
    struct frame_ranges *ranges = frame_ranges_create(file);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    struct tally tally = {0};
    for (unsigned i = 0; i < LOCATIONS; i++) {
        struct code_location location;
        if (!find_return(file, ranges, text.address + g_rand_int(random) % text.size, &location))
            continue;
        struct code_site site = module_describe(module, location);
        assert_true(site.follows_call);
        if (site.rule && site.rule->kind == UNWIND_RULE_TABLE)
            compare(site.rule, read(module, location), &tally);
    }
    frame_ranges_destroy(ranges);
    module_destroy(module);
    rule_cache_destroy(cache);
    elf_file_close(file);
    return tally;
}

/* A cold part is entered by a jump, with a frame already made, so a few answers are wrong. */
static void assert_mostly_right(struct tally tally)
{
    assert_true(tally.compared > LOCATIONS / 3);
    assert_true(tally.answered > tally.compared / 3);
    assert_true(tally.wrong < tally.answered / 50);
}

static void epilogues_agree_with_tables(void **state G_GNUC_UNUSED)
{
    assert_mostly_right(compare_in_library(module_epilogue_rule));
}

static void prologues_agree_with_tables(void **state G_GNUC_UNUSED)
{
    assert_mostly_right(compare_in_library(module_prologue_rule));
}

/* Whether a rule is accepted that names register 5 in an operand of `size` bytes. */
static bool accepts_padded_register(size_t size)
{
    uint8_t instructions[32] = {DW_CFA_register, REGISTER_FP, 5};
    for (size_t i = 0; i + 1 < size; i++)
        instructions[2 + i] |= 0x80;
    const struct frame_entry entry = {.code = {0x1000, 0x20},
                                      .code_alignment = 1,
                                      .data_alignment = -8,
                                      .return_column = REGISTER_RETURN_COLUMN,
                                      .instructions = cursor_over(instructions, 2 + size)};
    struct table_row row;
    return table_row_extract(&entry, entry.code.address, &row);
}

/* libunwind folds bits beyond the 64th into the number, which it then uses as an index. */
static void operands_of_more_than_64_bits_are_damage(void **state G_GNUC_UNUSED)
{
    for (size_t size = 1; size <= 20; size++)
        assert_int_equal(accepts_padded_register(size), size <= 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(epilogues_agree_with_tables),
        cmocka_unit_test(prologues_agree_with_tables),
        cmocka_unit_test(operands_of_more_than_64_bits_are_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
