#include "collector/resources/devices.h"

#include "collector/resources/network.h"
#include "collector/resources/nvml.h"
#include "common/clock.h"

#include <math.h>

#define GPU_INTERVAL_NS (200 * NS_PER_MS)
#define NETWORK_INTERVAL_NS (250 * NS_PER_MS)

enum {
    /* The intervals grow with the run, to this many times their first length. */
    MAX_SLOWDOWN = 8,
    READINGS_AT_FULL_RATE = 10,
};

/* The worker has this to itself while the job runs. */
struct reading {
    struct job job; /* first, so that the job is the reading */
    const struct allotment *allotment;
    char *nvml_folders; /* set once GPUs are wanted */
    bool has_tried_nvml;
    struct nvml *nvml;
    GArray *pids, *gpus;
    bool has_network;
    GArray *network_counters; /* NULL before the first reading */
    uint64_t network_bytes;
    uint64_t monotonic_ns;
};

struct devices {
    struct task *task;
    struct series *series;
    uint32_t process;
    struct reading reading;
    bool is_reading;
    char *driver_folder;
    GArray *first_energies; /* of double, for each GPU */
    uint64_t readings, last_ns, next_ns, network_bytes;
};

static void read_gpus(struct reading *reading)
{
    const struct allotment *allotment = reading->allotment;
    bool is_first = !reading->has_tried_nvml;
    if (is_first)
        reading->nvml = nvml_open(reading->nvml_folders);
    reading->has_tried_nvml = true;
    if (!reading->nvml)
        return;
    /* Outside Slurm the variable may list GPUs that others use, or number them otherwise. */
    if (allotment->has_gpus && allotment->visible_gpus) {
        if (is_first)
            nvml_add_listed(reading->nvml, allotment->visible_gpus, reading->gpus);
    } else {
        nvml_add_used(reading->nvml, reading->pids, reading->gpus);
    }
    for (guint i = 0; i < reading->gpus->len; i++)
        nvml_read(reading->nvml, &g_array_index(reading->gpus, struct gpu_reading, i));
}

static void read_devices(struct job *job)
{
    struct reading *reading = (struct reading *)job;
    if (reading->nvml_folders)
        read_gpus(reading);
    if (reading->has_network) {
        if (!reading->network_counters)
            reading->network_counters = network_find_counters("/sys/class");
        reading->has_network = reading->network_counters->len > 0;
        reading->network_bytes = network_bytes(reading->network_counters);
    }
    reading->monotonic_ns = clock_ns(CLOCK_MONOTONIC);
}

struct devices *devices_create(struct task *task, const struct allotment *allotment,
                               struct series *series, uint32_t process)
{
    struct devices *devices = g_new(struct devices, 1);
    *devices = (struct devices){
        .task = task,
        .series = series,
        .process = process,
        .reading = {.job.run = read_devices,
                    .allotment = allotment,
                    .pids = g_array_new(FALSE, FALSE, sizeof(pid_t)),
                    .gpus = g_array_new(FALSE, FALSE, sizeof(struct gpu_reading)),
                    .has_network = allotment->is_first_on_node},
        .first_energies = g_array_new(FALSE, FALSE, sizeof(double)),
        .next_ns = GPU_INTERVAL_NS / 2,
    };
    return devices;
}

void devices_expect_gpus(struct devices *devices, const char *folder)
{
    if (!devices->driver_folder)
        devices->driver_folder = g_strdup(folder);
}

static void add_point(struct devices *devices, enum series_metric metric, spool_text device,
                      uint64_t time_ns, double value)
{
    struct series_point point =
        series_point_of(devices->process, metric, devices->last_ns, time_ns, value);
    point.device = device;
    if (isfinite(value))
        series_add(devices->series, point);
}

static void take_gpu(struct devices *devices, guint index, uint64_t time_ns)
{
    const struct gpu_reading *read =
        &g_array_index(devices->reading.gpus, struct gpu_reading, index);
    GArray *table = devices->task->spool->gpus;
    if (index == table->len) {
        struct gpu new = {devices->process, task_text(devices->task, read->uuid),
                          task_text(devices->task, read->name), false, 0};
        g_array_append_val(table, new);
        g_array_append_val(devices->first_energies, read->energy_mj);
        return;
    }
    struct gpu *gpu = &g_array_index(table, struct gpu, index);
    double energy_mj = read->energy_mj - g_array_index(devices->first_energies, double, index);
    if (energy_mj >= 0) {
        gpu->has_energy = true;
        gpu->energy_mj = (uint64_t)energy_mj;
    }
    add_point(devices, SERIES_GPU_BUSY, gpu->device, time_ns, read->busy_pct);
    add_point(devices, SERIES_GPU_MEMORY, gpu->device, time_ns, read->memory_bytes);
    add_point(devices, SERIES_GPU_POWER, gpu->device, time_ns, read->power_w);
}

static void take_reading(struct devices *devices)
{
    const struct reading *reading = &devices->reading;
    uint64_t time_ns = task_time(devices->task, reading->monotonic_ns);
    for (guint i = 0; i < reading->gpus->len; i++)
        take_gpu(devices, i, time_ns);
    if (reading->has_network && devices->readings &&
        reading->network_bytes >= devices->network_bytes)
        add_point(devices, SERIES_NETWORK, 0, time_ns,
                  (double)(reading->network_bytes - devices->network_bytes) * NS_PER_S /
                      (double)(time_ns - devices->last_ns));
    devices->network_bytes = reading->network_bytes;
    devices->last_ns = time_ns;
    devices->readings++;
    devices->is_reading = false;
    uint64_t slowdown = MIN(1 + devices->readings / READINGS_AT_FULL_RATE, MAX_SLOWDOWN);
    devices->next_ns = time_ns + (reading->nvml ? GPU_INTERVAL_NS * MIN(slowdown, 2)
                                                : NETWORK_INTERVAL_NS * slowdown);
}

static void add_pid(gpointer pid, gpointer process G_GNUC_UNUSED, gpointer pids)
{
    pid_t number = GPOINTER_TO_INT(pid);
    g_array_append_val((GArray *)pids, number);
}

void devices_update(struct devices *devices, uint64_t time_ns)
{
    struct reading *reading = &devices->reading;
    if (devices->is_reading && job_is_done(&reading->job))
        take_reading(devices);
    if (devices->is_reading || time_ns < devices->next_ns)
        return;
    const struct allotment *allotment = reading->allotment;
    if (!reading->nvml_folders && (devices->driver_folder || allotment->has_gpus))
        reading->nvml_folders = g_strjoin(":", devices->driver_folder ? devices->driver_folder : "",
                                          allotment->library_path, NULL);
    bool wants_gpus = reading->nvml || (reading->nvml_folders && !reading->has_tried_nvml);
    if (!wants_gpus && !reading->has_network)
        return;
    g_array_set_size(reading->pids, 0);
    g_hash_table_foreach(devices->task->processes, add_pid, reading->pids);
    devices->is_reading = true;
    workers_submit(devices->task->workers, &reading->job);
}
