/* The stored form of a function, and the instruction decoders. */
#include "analyzer/query/annotate/assembly.h"
#include "binary/loops/function_loops.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    ADDRESS = 0x1000,
    RANDOM_SIZE = 1 << 16,
};

static struct function_code *code_of(enum arch arch, const void *bytes, size_t size)
{
    struct function_code *code = function_code_create(arch, "kernel");
    assert_true(function_code_add_fragment(code, ADDRESS, bytes, size));
    return code;
}

static GByteArray *encoded_example(void)
{
    struct function_code *code = code_of(ARCH_X86_64, "\xe8\x00\x01\x00\x00\xff\xe0", 7);
    function_code_add_callee(code, &(struct callee){0x1105, (char *)"abort@plt", true});
    function_code_add_callee(code, &(struct callee){0x900, NULL, false});
    g_array_append_vals(code->table_jumps, &(struct table_link){ADDRESS + 5, 0}, 1);
    g_array_append_vals(code->table_targets, &(struct table_link){ADDRESS, 0}, 1);
    GByteArray *bytes = g_byte_array_new();
    function_code_encode(code, bytes);
    function_code_destroy(code);
    return bytes;
}

static void stored_form_comes_back_whole_or_not_at_all(void **state)
{
    (void)state;
    g_autoptr(GByteArray) bytes = encoded_example();
    struct function_code *code = function_code_decode(bytes->data, bytes->len);
    assert_string_equal(function_code_callee(code, 0x1105)->symbol, "abort@plt");
    assert_null(function_code_callee(code, 0x900)->symbol);
    g_autoptr(GByteArray) again = g_byte_array_new();
    function_code_encode(code, again);
    function_code_destroy(code);
    assert_int_equal(again->len, bytes->len);
    assert_memory_equal(again->data, bytes->data, bytes->len);
    for (guint size = 0; size < bytes->len; size++)
        assert_null(function_code_decode(bytes->data, size));
}

static void the_first_encoding_is_read_and_a_later_one_refused(void **state)
{
    (void)state;
    /* The architecture, the symbol "f", one fragment with `ret` at 0x10, and four empty lists. */
    static const uint8_t first[36] = {ARCH_X86_64, 'f', 0, 1, 0, 0, 0, 0x10, [15] = 1, [19] = 0xc3};
    struct function_code *code = function_code_decode(first, sizeof first);
    size_t available = 0;
    assert_string_equal(code->symbol, "f");
    assert_int_equal(*function_code_bytes(code, 0x10, &available), 0xc3);
    function_code_destroy(code);

    g_autoptr(GByteArray) later = encoded_example();
    later->data[0]++;
    assert_null(function_code_decode(later->data, later->len));
}

static void damaged_bytes_are_refused_or_analysed(void **state)
{
    (void)state;
    g_autoptr(GByteArray) bytes = encoded_example();
    unsigned analysed = 0;
    for (guint bit = 0; bit < 8 * bytes->len; bit++) {
        bytes->data[bit / 8] ^= 1U << bit % 8;
        struct function_code *code = function_code_decode(bytes->data, bytes->len);
        bytes->data[bit / 8] ^= 1U << bit % 8;
        if (!code)
            continue;
        struct function_loops loops;
        function_loops_init(&loops, code);
        assert_in_range(loops.forest.loop_count, 0, 1);
        function_loops_deinit(&loops);
        function_code_destroy(code);
        analysed++;
    }
    assert_in_range(analysed, 1, 8 * bytes->len - 1);
}

static void note_target(const struct instruction *instruction, void *targets)
{
    g_hash_table_insert(targets, GSIZE_TO_POINTER(instruction->address + instruction->size),
                        GSIZE_TO_POINTER(instruction->target));
}

static void skimming_misses_no_call(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autofree uint32_t *words = g_new(uint32_t, RANDOM_SIZE);
    for (size_t i = 0; i < RANDOM_SIZE; i++)
        words[i] = g_rand_int(random);
    for (enum arch arch = ARCH_X86_64; arch <= ARCH_AARCH64; arch++) {
        struct function_code *code = code_of(arch, words, RANDOM_SIZE * sizeof *words);
        struct listing listing;
        listing_init(&listing, code);
        g_autoptr(GHashTable) targets = g_hash_table_new(NULL, NULL);
        listing.decoder->skim((uint8_t *)words, RANDOM_SIZE * sizeof *words, ADDRESS, note_target,
                              targets);
        unsigned calls = 0;
        for (uint32_t i = 0; i < listing.count; i++) {
            const struct instruction *call = &listing.instructions[i];
            if (call->flow != FLOW_CALL)
                continue;
            void *end = GSIZE_TO_POINTER(call->address + call->size);
            assert_int_equal(GPOINTER_TO_SIZE(g_hash_table_lookup(targets, end)), call->target);
            calls++;
        }
        assert_true(calls > 100);
        listing_deinit(&listing);
        function_code_destroy(code);
    }
}

static void assert_texts(struct function_code *code, const char *const *texts, uint32_t count)
{
    struct listing listing;
    listing_init(&listing, code);
    struct error error;
    struct assembly_writer *writer = assembly_writer_create(&listing, &error);
    assert_non_null(writer);
    assert_int_equal(listing.count, count);
    for (uint32_t i = 0; i < count; i++)
        assert_string_equal(assembly_text(writer, i), texts[i]);
    assembly_writer_destroy(writer);
    listing_deinit(&listing);
    function_code_destroy(code);
}

static void both_architectures_are_listed_on_either(void **state)
{
    (void)state;
    static const uint32_t words[] = {0x4e61cc02, 0x65e10002, 0x54ffffc1, 0xd65f03c0};
    static const char *const aarch64[] = {"fmla v2.2d, v0.2d, v1.2d", "fmla z2.d, p0/m, z0.d, z1.d",
                                          "b.ne #0x1000", "ret"};
    assert_texts(code_of(ARCH_AARCH64, words, sizeof words), aarch64, G_N_ELEMENTS(aarch64));

    static const char *const x86_64[] = {"vaddpd %zmm2, %zmm1, %zmm0", "jne 0x1000", ".byte 0x06"};
    assert_texts(code_of(ARCH_X86_64, "\x62\xf1\xf5\x48\x58\xc2\x75\xf8\x06", 9), x86_64,
                 G_N_ELEMENTS(x86_64));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stored_form_comes_back_whole_or_not_at_all),
        cmocka_unit_test(the_first_encoding_is_read_and_a_later_one_refused),
        cmocka_unit_test(damaged_bytes_are_refused_or_analysed),
        cmocka_unit_test(skimming_misses_no_call),
        cmocka_unit_test(both_architectures_are_listed_on_either),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
