#include "launch/event_names.h"

#include "common/loaded_library.h"

#include <perfmon/pfmlib_perf_event.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* libpfm4 knows these too, but takes milliseconds to start, and drops the hardware ones on a
 * machine without counters, such as a login node in a virtual machine. */
static const struct {
    const char *name;
    uint32_t type;
    uint64_t config;
} generic_events[] = {
    {"cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
    {"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES},
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
};

#define INTEL_FLOPS "FP_ARITH_INST_RETIRED:"

/* Our names for libpfm4's events. A CPU has those of one maker at most. Intel's events count
 * instructions, and a fused multiply-add as two, so each number of elements has its own name. */
static const struct {
    const char *name, *event;
} flops_events[] = {
    {"flops", "RETIRED_SSE_AVX_FLOPS:ANY"},
    {"flops", "FP_FIXED_OPS_SPEC"},
    {"flops-sve", "FP_SCALE_OPS_SPEC"},
    {"flops-x1", INTEL_FLOPS "SCALAR_DOUBLE:SCALAR_SINGLE"},
    {"flops-x2", INTEL_FLOPS "128B_PACKED_DOUBLE"},
    {"flops-x4", INTEL_FLOPS "128B_PACKED_SINGLE:256B_PACKED_DOUBLE"},
    {"flops-x8", INTEL_FLOPS "256B_PACKED_SINGLE:512B_PACKED_DOUBLE"},
    {"flops-x8", INTEL_FLOPS "256B_PACKED_SINGLE"},
    {"flops-x16", INTEL_FLOPS "512B_PACKED_SINGLE"},
};

#define FLOPS_EVENT_COUNT (sizeof flops_events / sizeof flops_events[0])

/* "0x412e" as MAQAO writes it, or "r412e" as perf does. */
static bool parse_raw_code(const char *name, uint64_t *config)
{
    const char *digits = strncasecmp(name, "0x", 2) == 0 ? name + 2 : *name == 'r' ? name + 1 : "";
    size_t length = strspn(digits, "0123456789abcdefABCDEF");
    *config = strtoull(digits, NULL, 16);
    return length > 0 && length <= 2 * sizeof *config && !digits[length];
}

/* Loaded on demand: relocating its tables would add over a millisecond and a megabyte to every task
 * and every report. */
static void *load_libpfm(void)
{
    return dlopen("libpfm.so.4", RTLD_LAZY);
}

static int ask_libpfm(const char *name, struct perf_event_attr *attributes, struct error *error)
{
    void *library = load_libpfm();
    if (!library)
        return error_set(error, "the event \"%s\" needs libpfm4: %s", name, dlerror());
    pfm_perf_encode_arg_t request = {.attr = attributes, .size = sizeof request};
    int result = FROM_LIBRARY(library, pfm_initialize)();
    if (result == PFM_SUCCESS)
        result = FROM_LIBRARY(library, pfm_get_os_event_encoding)(name, PFM_PLM3, PFM_OS_PERF_EVENT,
                                                                  &request);
    if (result == PFM_SUCCESS)
        return 0;
    return error_set(error,
                     "unknown event \"%s\" (%s): give a name such as cycles, instructions, "
                     "cache-misses or page-faults, or libpfm4's name for an event of this CPU",
                     name, FROM_LIBRARY(library, pfm_strerror)(result));
}

static bool is_flops_name(const char *name)
{
    for (size_t i = 0; i < FLOPS_EVENT_COUNT; i++)
        if (strcasecmp(name, flops_events[i].name) == 0)
            return true;
    return false;
}

static int ask_for_flops(const char *name, struct perf_event_attr *attributes, struct error *error)
{
    for (size_t i = 0; i < FLOPS_EVENT_COUNT; i++)
        if (strcasecmp(name, flops_events[i].name) == 0 &&
            ask_libpfm(flops_events[i].event, attributes, error) == 0)
            return 0;
    return error_set(error,
                     "libpfm4 has no event for \"%s\" on this CPU: `report -dl` gives the rates of "
                     "loops without counters",
                     name);
}

int event_name_resolve(const char *name, struct event_code *code, struct error *error)
{
    for (size_t i = 0; i < sizeof generic_events / sizeof generic_events[0]; i++) {
        if (strcasecmp(name, generic_events[i].name) == 0) {
            *code = (struct event_code){.type = generic_events[i].type,
                                        .config = generic_events[i].config};
            return 0;
        }
    }

    if (parse_raw_code(name, &code->config)) {
        *code = (struct event_code){.type = PERF_TYPE_RAW, .config = code->config};
        return 0;
    }

    struct perf_event_attr attributes = {.size = sizeof attributes};
    if ((is_flops_name(name) ? ask_for_flops : ask_libpfm)(name, &attributes, error) < 0)
        return -1;
    /* These events happen in the kernel, so counting them in user mode would always give zero. */
    if (attributes.type == PERF_TYPE_SOFTWARE &&
        (attributes.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
         attributes.config == PERF_COUNT_SW_CPU_MIGRATIONS))
        return error_set(error,
                         "the event \"%s\" cannot be sampled in user mode: every experiment has "
                         "each thread's switches and migrations already",
                         name);
    *code = (struct event_code){.type = attributes.type,
                                .config = attributes.config,
                                .config1 = attributes.config1,
                                .config2 = attributes.config2};
    return 0;
}

static bool has_counter(const struct params *params, const char *name)
{
    for (uint32_t i = 0; i < params->counter_count; i++)
        if (strcasecmp(params->counters[i].name, name) == 0)
            return true;
    return false;
}

void event_names_expand_flops(struct params *params)
{
    struct counter_request *preset = params->counters, *end = preset + params->counter_count;
    while (preset < end && strcasecmp(preset->name, "flops") != 0)
        preset++;
    if (preset == end)
        return;

    /* If this CPU has no single event for "flops", the first of its events takes that place. */
    struct event_code code;
    struct error error;
    bool replaces_preset = event_name_resolve(preset->name, &code, &error) < 0;
    for (size_t i = 0; i < FLOPS_EVENT_COUNT; i++) {
        const char *name = flops_events[i].name;
        if (has_counter(params, name) || event_name_resolve(name, &code, &error) < 0 ||
            (!replaces_preset && params->counter_count == PARAMS_MAX_COUNTERS))
            continue;
        struct counter_request *added =
            replaces_preset ? preset : &params->counters[params->counter_count++];
        snprintf(added->name, sizeof added->name, "%s", name);
        added->period = preset->period;
        replaces_preset = false;
    }
}

/* Whether another CPU model has this event. libpfm4 searches another model's events only when the
 * name is prefixed with that PMU's name. */
static bool is_of_absent_cpu(void *library, const char *name)
{
    const char *separator = strstr(name, "::");
    const char *event = separator ? separator + strlen("::") : name;
    for (int number = PFM_PMU_NONE; number < PFM_PMU_MAX; number++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        char prefixed[512];
        if (FROM_LIBRARY(library, pfm_get_pmu_info)((pfm_pmu_t)number, &pmu) != PFM_SUCCESS ||
            pmu.is_present)
            continue;
        snprintf(prefixed, sizeof prefixed, "%s::%s", pmu.name, event);
        if (FROM_LIBRARY(library, pfm_find_event)(prefixed) >= 0)
            return true;
    }
    return false;
}

int event_name_check_spelling(const char *name, struct error *error)
{
    setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
    struct event_code code;
    if (is_flops_name(name) || event_name_resolve(name, &code, error) == 0)
        return 0;
    void *library = load_libpfm();
    return !library || is_of_absent_cpu(library, name) ? 0 : -1;
}
