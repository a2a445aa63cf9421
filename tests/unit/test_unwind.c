/* Unwinds copies of this program's own stack, and compares with the C library's backtrace(). */
#include "collector/unwind/call_edges.h"
#include "collector/unwind/machine.h"
#include "collector/unwind/unwind.h"
#include "launch/sample_registers.h"

#include <alloca.h>
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <ucontext.h>
#include <unistd.h>

#include <cmocka.h>

#define OWN_FRAME __attribute__((noinline, no_sanitize_address))

enum {
    MAX_MODULES = 128,
    COPY_SIZE = 64 * 1024,
    NO_PROCESS = INT32_MAX, /* reading its memory fails, as it does where that is forbidden */
};

static struct unwinder *unwinder;
static struct elf_file *files[MAX_MODULES];
static struct code_mapping mappings[MAX_MODULES];
static size_t mapping_count;
static struct call_chain chain;

static struct {
    uint64_t registers[SAMPLE_REGISTER_COUNT];
    uint64_t stack[COPY_SIZE / sizeof(uint64_t)];
    size_t stack_size;
    uint64_t caller_sp;
    void *callers[UNWIND_MAX_FRAMES];
    size_t count;
} taken;

static int add_module(struct dl_phdr_info *info, size_t size G_GNUC_UNUSED,
                      void *data G_GNUC_UNUSED)
{
    struct error error;
    struct elf_file *file =
        elf_file_open(*info->dlpi_name ? info->dlpi_name : "/proc/self/exe", &error);
    const Elf64_Phdr *code = info->dlpi_phdr;
    while (code->p_type != PT_LOAD || !(code->p_flags & PF_X))
        code++;
    uint64_t start = info->dlpi_addr + code->p_vaddr;
    files[mapping_count] = file;
    mappings[mapping_count++] =
        (struct code_mapping){start, start + code->p_memsz, info->dlpi_addr,
                              .unwind = file ? unwind_module_create(unwinder, file) : NULL};
    return mapping_count == MAX_MODULES;
}

static int by_start(const void *a, const void *b)
{
    return ((const struct code_mapping *)a)->start < ((const struct code_mapping *)b)->start ? -1
                                                                                             : 1;
}

static int set_up(void **state G_GNUC_UNUSED)
{
    unwinder = unwinder_create(BACKTRACE_STACK);
    dl_iterate_phdr(add_module, NULL);
    qsort(mappings, mapping_count, sizeof *mappings, by_start);
    for (size_t i = 0; i < mapping_count; i++)
        mappings[i].module = (uint32_t)i;
    return 0;
}

static int tear_down(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < mapping_count; i++) {
        unwind_module_destroy(mappings[i].unwind);
        g_clear_pointer(&files[i], elf_file_close);
    }
    unwinder_destroy(unwinder);
    return 0;
}

static void copy_registers(const mcontext_t *context)
{
#if defined(__x86_64__)
    taken.registers[machine_sample_index(3)] = (uint64_t)context->gregs[REG_RBX];
    taken.registers[machine_sample_index(REGISTER_FP)] = (uint64_t)context->gregs[REG_RBP];
    taken.registers[SAMPLE_REGISTER_SP] = (uint64_t)context->gregs[REG_RSP];
    taken.registers[SAMPLE_REGISTER_PC] = (uint64_t)context->gregs[REG_RIP];
#else
    memcpy(taken.registers, context->regs, sizeof context->regs);
    taken.registers[SAMPLE_REGISTER_SP] = context->sp;
    taken.registers[SAMPLE_REGISTER_PC] = context->regs[REGISTER_LINK];
#endif
}

static OWN_FRAME void take_sample(void)
{
    static ucontext_t context;
    pthread_attr_t attributes;
    void *low;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);

    getcontext(&context);
    copy_registers(&context.uc_mcontext);
    taken.caller_sp = (uintptr_t)__builtin_dwarf_cfa();
    size_t depth = (uintptr_t)low + size - taken.registers[SAMPLE_REGISTER_SP];
    const volatile uint64_t *words = (uint64_t *)((char *)low + size - depth);
    taken.stack_size = MIN(COPY_SIZE, depth);
    for (size_t i = 0; i < taken.stack_size / sizeof *words; i++)
        taken.stack[i] = words[i];

    /* libunwind and the sanitizers each have a backtrace() of their own. */
    int (*reference)(void **, int) = dlsym(dlopen(LIBC_SO, RTLD_LAZY), "backtrace");
    taken.count = (size_t)reference(taken.callers, UNWIND_MAX_FRAMES);
}

/* A random nest of frames with a fixed size, a computed size and a realigned stack. */
static void descend(GRand *random, int depth);

static OWN_FRAME void fixed_frame(GRand *random, int depth)
{
    char array[200];
    descend(random, depth);
    __asm__ volatile("" : : "r"(array) : "memory");
}

static OWN_FRAME void computed_frame(GRand *random, int depth)
{
    char *array = alloca((size_t)g_rand_int_range(random, 1, 500));
    descend(random, depth);
    __asm__ volatile("" : : "r"(array) : "memory");
}

static OWN_FRAME void aligned_frame(GRand *random, int depth)
{
    _Alignas(128) char array[128];
    descend(random, depth);
    __asm__ volatile("" : : "r"(array) : "memory");
}

static OWN_FRAME void descend(GRand *random, int depth)
{
    static void (*const frames[])(GRand *, int) = {fixed_frame, computed_frame, aligned_frame};
    if (depth == 0)
        take_sample();
    else
        frames[g_rand_int(random) % G_N_ELEMENTS(frames)](random, depth - 1);
    __asm__ volatile("");
}

/* Asserts that the chain is the true one, or the beginning of it. */
static void unwind_taken(struct unwind_thread *thread, size_t stack_size, bool is_asleep,
                         uint64_t time_ns)
{
    struct unwind_sample sample = {
        .pid = NO_PROCESS,
        .tid = NO_PROCESS,
        .time_ns = time_ns,
        .map = {mappings, mapping_count},
        .registers = is_asleep ? NULL : taken.registers,
        .pc = taken.registers[SAMPLE_REGISTER_PC],
        .sp = taken.registers[SAMPLE_REGISTER_SP],
        .stack = (const uint8_t *)taken.stack,
        .stack_size = stack_size,
    };
    unwind_chain(unwinder, thread, &sample, &chain);
    assert_in_range(chain.count, chain.quality == CHAIN_TRUNCATED ? 1 : taken.count, taken.count);
    for (size_t i = 1; i < chain.count; i++) {
        const struct unwind_frame *frame = &chain.frames[i];
        assert_int_equal(frame->address + mappings[frame->module].bias + 1,
                         (uintptr_t)taken.callers[i]);
    }
}

static void unwind_in_new_thread(size_t stack_size, bool is_asleep)
{
    struct unwind_thread *thread = unwind_thread_create();
    unwind_taken(thread, stack_size, is_asleep, NS_PER_S);
    unwind_thread_destroy(thread);
}

static void random_stacks_match_backtrace(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 200; round++) {
        descend(random, g_rand_int_range(random, 1, 40));
        unwind_in_new_thread(taken.stack_size, false);
        assert_int_equal(chain.quality, CHAIN_COMPLETE);
        unwind_in_new_thread(g_rand_int(random) % taken.stack_size, false);
        unwind_in_new_thread(taken.stack_size, true);
    }
}

static void a_sleepers_frame_pointer_is_worked_out(void **state G_GNUC_UNUSED)
{
    fixed_frame(NULL, 0);
    unwind_in_new_thread(taken.stack_size, true);
    assert_int_not_equal(chain.quality, CHAIN_TRUNCATED);
}

/* An array that is not cleared keeps the return addresses of earlier rounds. */
static OWN_FRAME void sleep_beneath_array(size_t size, bool is_cleared)
{
    char *array = memset(alloca(size), 0, is_cleared ? size : 0);
    take_sample();
    __asm__ volatile("" : : "r"(array) : "memory");
}

static OWN_FRAME void call_from_depth(size_t depth, size_t size, bool is_cleared)
{
    char *array = memset(alloca(depth), 0, is_cleared ? depth : 0);
    sleep_beneath_array(size, is_cleared);
    __asm__ volatile("" : : "r"(array) : "memory");
}

/* Makes the sample's caller its leaf, so that no callee has saved the frame pointer. */
static void drop_leaf(void)
{
    size_t size = taken.caller_sp - taken.registers[SAMPLE_REGISTER_SP];
    taken.registers[SAMPLE_REGISTER_PC] = (uintptr_t)taken.callers[1];
    taken.registers[SAMPLE_REGISTER_SP] = taken.caller_sp;
    taken.stack_size -= size;
    memmove(taken.stack, (char *)taken.stack + size, taken.stack_size);
    memmove(taken.callers, taken.callers + 1, --taken.count * sizeof *taken.callers);
}

static void a_sleepers_frame_of_computed_size_is_searched(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < 200; round++) {
        bool is_cleared = round < 20;
        size_t depth = is_cleared ? 1000 : (size_t)g_rand_int_range(random, 1, 2000);
        call_from_depth(depth, (size_t)g_rand_int_range(random, 1, 2000), is_cleared);
        drop_leaf();
        unwind_in_new_thread(taken.stack_size, true);
        assert_true(chain.quality != CHAIN_TRUNCATED || !is_cleared);
    }
}

static void earlier_samples_stand_in_for_a_while(void **state G_GNUC_UNUSED)
{
    enum {
        SHORT_COPY = 512,
        SAMPLES = 100,
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    descend(random, 20);
    struct unwind_thread *thread = unwind_thread_create();
    unwind_taken(thread, SHORT_COPY, false, 0);
    assert_int_equal(chain.quality, CHAIN_TRUNCATED);

    for (uint64_t i = 1; i < SAMPLES; i++)
        unwind_taken(thread, taken.stack_size, false, i * NS_PER_MS);
    unwind_taken(thread, SHORT_COPY, false, SAMPLES * NS_PER_MS);
    assert_int_equal(chain.quality, CHAIN_INFERRED);
    unwind_taken(thread, SHORT_COPY, false, NS_PER_S);
    assert_int_equal(chain.quality, CHAIN_TRUNCATED);
    unwind_thread_destroy(thread);
}

static struct observed_edge *see_live(struct call_edges *edges, uint64_t caller, uint64_t time_ms)
{
    struct observed_edge seen = {
        .cfa = 8, .function = 1, .caller = caller, .return_address = caller + 5};
    struct observed_edge *edge = call_edges_observe(edges, &seen, time_ms * NS_PER_MS);
    call_edge_count_live(edge, time_ms * NS_PER_MS);
    return edge;
}

static enum edge_verdict judge_at(const struct observed_edge *edge, uint64_t time_ms)
{
    return call_edge_judge(edge, (struct edge_context){time_ms * NS_PER_MS, .is_confirmed = true});
}

static void a_call_edge_is_trusted_only_from_its_first_sighting(void **state G_GNUC_UNUSED)
{
    g_autoptr(call_edges) edges = call_edges_create();
    struct observed_edge first = *see_live(edges, 100, 50);
    assert_int_equal(judge_at(&first, 50), EDGE_UNDECIDED);
    assert_int_equal(call_edges_review(edges, &first, 0), EDGE_UNDECIDED);
    const struct observed_edge *edge = NULL;
    for (uint64_t time_ms = 51; time_ms < 150; time_ms++)
        edge = see_live(edges, 100, time_ms);
    assert_int_equal(judge_at(edge, 99), EDGE_TRUSTED);
    assert_int_equal(judge_at(edge, 40), EDGE_REJECTED);
    assert_int_equal(call_edges_review(edges, &first, 0), EDGE_TRUSTED);
    edge = see_live(edges, 200, 150);
    assert_int_equal(judge_at(edge, 149), EDGE_REJECTED);
    assert_int_equal(call_edges_review(edges, &first, 0), EDGE_REJECTED);
}

static void alternating_callers_never_earn_trust(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 100; round++) {
        g_autoptr(call_edges) edges = call_edges_create();
        for (uint64_t time_ms = 1; time_ms < 1000; time_ms++) {
            struct observed_edge *edge =
                see_live(edges, g_rand_int(random) % 3 ? 100 : 200, time_ms);
            assert_int_not_equal(judge_at(edge, time_ms), EDGE_TRUSTED);
        }
    }
}

static void only_an_edge_with_long_stays_is_read_at_leisure(void **state G_GNUC_UNUSED)
{
    for (uint64_t stay_ms = 20; stay_ms <= 200; stay_ms *= 10) {
        g_autoptr(call_edges) edges = call_edges_create();
        struct observed_edge *edge = NULL;
        uint64_t time_ms = 1;
        for (; time_ms < 10 * stay_ms; time_ms++) {
            if (time_ms / stay_ms % 2 == 0)
                continue;
            edge = see_live(edges, 100, time_ms);
            call_edge_extend_stay(edge, time_ms, time_ms * NS_PER_MS);
        }
        bool is_long = stay_ms == 200;
        struct edge_context unconfirmed = {time_ms * NS_PER_MS, .is_unbroken = true};
        assert_int_equal(call_edge_needs_prompt_reading(edge, unconfirmed.time_ns), !is_long);
        assert_int_equal(call_edge_judge(edge, unconfirmed),
                         is_long ? EDGE_TRUSTED : EDGE_REJECTED);
        edge = see_live(edges, 200, time_ms);
        assert_true(call_edge_needs_prompt_reading(edge, unconfirmed.time_ns));
        assert_int_equal(call_edge_judge(edge, unconfirmed), EDGE_REJECTED);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_stacks_match_backtrace),
        cmocka_unit_test(a_sleepers_frame_pointer_is_worked_out),
        cmocka_unit_test(a_sleepers_frame_of_computed_size_is_searched),
        cmocka_unit_test(earlier_samples_stand_in_for_a_while),
        cmocka_unit_test(a_call_edge_is_trusted_only_from_its_first_sighting),
        cmocka_unit_test(alternating_callers_never_earn_trust),
        cmocka_unit_test(only_an_edge_with_long_stays_is_read_at_leisure),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
