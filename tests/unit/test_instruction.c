/* Decoded instructions of both architectures. The examples' bytes are from GNU as. */
#include "binary/instruction.h"
#include "binary/x86_64_instruction.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    ADDRESS = 0x10000
};

struct example {
    const char *assembly, *hex, *operation;
};

static const struct example x86_64_examples[] = {
    {"push %rbp", "55", "store r6 [r7-8]:8 r7=base-8 writes r7"},
    {"pop %r12", "415c", "load r12 [r7+0]:8 r7=base+8 writes r7 r12"},
    {"leave", "c9", "load r6 [r6+0]:8 r7=base+8 writes r6 r7"},
    {"sub $24,%rsp", "4883ec18", "sum r7 [r7-24]:0 writes r7"},
    {"lea 9(%rip),%rdx", "488d1509000000", "sum r1 [+65552]:0 writes r1"},
    {"movslq (%rdx,%rcx,4),%rax", "4863048a", "load r0 [r1+r2<<2+0]:4 writes r0"},
    {"mov %sil,-1(%rbp)", "408875ff", "store r4 [r6-1]:1"},
    {"mov $1,%bh", "b701", "sum r3 [+1]:0 writes r3"},
    {"cmpl $5,8(%rdi)", "837f0805", "compare [r5+8]:4"},
    {"vaddpd 32(%rsi,%r9,8),%ymm0,%ymm1", "c4a17d584cce20", "other [r4+r9<<3+32]:32"},
    {"mul %rcx", "48f7e1", "other r2 [+0]:0 writes r0 r1"},
};

static const struct example aarch64_examples[] = {
    {"stp x29,x30,[sp,-32]!", "fd7bbea9", "store r29,r30 [r31-32]:16 r31=base-32 writes r31"},
    {"ldp x29,x30,[sp],32", "fd7bc2a8", "load r29,r30 [r31+0]:16 r31=base+32 writes r29 r30 r31"},
    {"stp d8,d9,[sp,-16]!", "e827bf6d", "other [r31-16]:16 r31=base-16 writes r31"},
    {"ldr q0,[x1,32]", "2008c03d", "other [r1+32]:16"},
    {"ldrh w0,[x1,w2,uxtw 1]", "20586278", "load r0 [r1+r2<<1+0]:2 writes r0"},
    {"str xzr,[sp,8]", "ff0700f9", "store [r31+8]:8"},
    {"sub sp,sp,4096", "ff0740d1", "sum r31 [r31-4096]:0 writes r31"},
    {"and sp,x9,-64", "3fe57a92", "other r31 [+0]:0 writes r31"},
    {"cmp x0,x1", "1f0001eb", "other [+0]:0"},
    {"adrp x16,.", "10000090", "sum r16 [+65536]:0 writes r16"},
    {"addvl sp,sp,-2", "df573f04", "sum r31 [r31-16]:0 writes r31"},
    {"fmov x3,d0", "0300669e", "other r3 [+0]:0 writes r3"},
    {"fmov d3,x0", "0300679e", "other [+0]:0"},
    {"retaa", "ff0b5fd6", "sum [r30+0]:0"},
};

static void append_register(GString *text, const char *prefix, uint8_t number)
{
    if (number < REGISTER_MEMORY)
        g_string_append_printf(text, "%sr%u", prefix, number);
}

/* As "KIND SUBJECTS [SUM]:MEMORY_SIZE UPDATE writes REGISTERS". */
static char *operation_text(const struct operation *operation)
{
    static const char *const kinds[] = {"other", "sum",     "load", "store",
                                        "mask",  "compare", "in",   "over"};
    GString *text = g_string_new(kinds[operation->kind]);
    append_register(text, " ", operation->subject);
    append_register(text, ",", operation->second_subject);
    append_register(text, " [", operation->base);
    g_string_append(text, operation->base == NO_REGISTER ? " [" : "");
    append_register(text, "+", operation->index);
    if (operation->shift)
        g_string_append_printf(text, "<<%u", operation->shift);
    g_string_append_printf(text, "%+d]:%u", (int)operation->displacement, operation->memory_size);
    append_register(text, " ", operation->updated);
    if (operation->updated != NO_REGISTER)
        g_string_append_printf(text, "=base%+d", operation->update_offset);
    g_string_append(text, operation->written ? " writes" : "");
    for (unsigned number = 0; number < REGISTER_MEMORY; number++)
        if (operation->written & register_bit((uint8_t)number))
            append_register(text, " ", (uint8_t)number);
    return g_string_free(text, false);
}

static void check_examples(const struct decoder *decoder, const struct example *examples,
                           size_t count)
{
    for (const struct example *example = examples; example < examples + count; example++) {
        uint8_t bytes[16] = {0};
        size_t size = 0;
        for (const char *digits = example->hex; *digits; digits += 2)
            bytes[size++] =
                (uint8_t)(g_ascii_xdigit_value(digits[0]) * 16 + g_ascii_xdigit_value(digits[1]));
        struct decoded_instruction decoded = decoder->decode_fully(bytes, sizeof bytes, ADDRESS);
        g_autofree char *text = operation_text(&decoded.operation);
        if (decoded.instruction.size != size || strcmp(text, example->operation) != 0)
            fail_msg("%s gives %u bytes of: %s", example->assembly, decoded.instruction.size, text);
    }
}

static void x86_64_operations_are_right(void **state G_GNUC_UNUSED)
{
    check_examples(&x86_64_decoder, x86_64_examples, G_N_ELEMENTS(x86_64_examples));
}

static void aarch64_operations_are_right(void **state G_GNUC_UNUSED)
{
    check_examples(&aarch64_decoder, aarch64_examples, G_N_ELEMENTS(aarch64_examples));
}

/* The address that Zydis finds for a relative target or a slot, or 0. */
static uint64_t zydis_target(struct x86_64_instruction *decoded)
{
    ZydisInstructionCategory category = decoded->info.meta.category;
    assert_true(x86_64_decode_operands(decoded));
    if (decoded->info.operand_count_visible == 0)
        return 0;
    const ZydisDecodedOperand *operand =
        &decoded->operands[decoded->info.operand_count_visible - 1];
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative)
        return ADDRESS + decoded->info.length + operand->imm.value.u;
    bool has_slot =
        (category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_UNCOND_BR) &&
        operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
        (operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP);
    return has_slot ? ADDRESS + decoded->info.length + (uint64_t)operand->mem.disp.value : 0;
}

/* Each round keeps the first bytes of the last one, so that most heads are met again, with other
 * constants and sometimes cut short. */
static void x86_64_decoding_agrees_with_zydis_whatever_came_before(void **state G_GNUC_UNUSED)
{
    static const uint8_t leads[] = {0x0f, 0x0f, 0x66, 0x67, 0xf3, 0x48, 0xc4, 0xc5, 0x62, 0xff};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    for (unsigned round = 0; round < 400000; round++) {
        for (size_t i = round % 8 ? g_rand_int_range(random, 2, 8) : 0; i < sizeof bytes; i++)
            bytes[i] = i < 3 && g_rand_boolean(random)
                           ? leads[g_rand_int_range(random, 0, sizeof leads)]
                           : (uint8_t)g_rand_int(random);
        size_t size = round % 3 ? sizeof bytes : (size_t)g_rand_int_range(random, 1, 8);
        struct instruction found = x86_64_decoder.decode(bytes, size, ADDRESS);
        struct x86_64_instruction expected;
        bool is_valid = x86_64_decode(bytes, size, X86_64_ATTRIBUTES, &expected);
        assert_int_equal(found.size, is_valid ? expected.info.length : 1);
        assert_int_equal(found.target, is_valid ? zydis_target(&expected) : 0);
        assert_int_equal(found.flow,
                         x86_64_decoder.decode_fully(bytes, size, ADDRESS).instruction.flow);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x86_64_operations_are_right),
        cmocka_unit_test(aarch64_operations_are_right),
        cmocka_unit_test(x86_64_decoding_agrees_with_zydis_whatever_came_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
