#include "collector/resources/network.h"

#include "collector/node/procfs.h"

#include <glob.h>

enum {
    INFINIBAND_WORD_BYTES = 4,
    TYPE_INFINIBAND = 32, /* ARPHRD_INFINIBAND */
};

struct traffic_counter {
    char *path;
    unsigned unit_bytes;
};

static void clear_counter(gpointer counter)
{
    g_free(((struct traffic_counter *)counter)->path);
}

static void add_counter(GArray *counters, const char *folder, const char *name, unsigned unit_bytes)
{
    struct traffic_counter counter = {g_strconcat(folder, name, NULL), unit_bytes};
    g_array_append_val(counters, counter);
}

/* IP over InfiniBand is in the port's counts already. */
static void add_interface(GArray *counters, const char *device)
{
    g_autofree char *folder = g_path_get_dirname(device);
    g_autofree char *type = g_strconcat(folder, "/type", NULL);
    if (procfs_number(type, 0) == TYPE_INFINIBAND)
        return;
    add_counter(counters, folder, "/statistics/rx_bytes", 1);
    add_counter(counters, folder, "/statistics/tx_bytes", 1);
}

static void add_port(GArray *counters, const char *folder)
{
    add_counter(counters, folder, "/port_rcv_data", INFINIBAND_WORD_BYTES);
    add_counter(counters, folder, "/port_xmit_data", INFINIBAND_WORD_BYTES);
}

static void add_each(GArray *counters, const char *classes, const char *pattern,
                     void (*add)(GArray *, const char *))
{
    g_autofree char *whole = g_strconcat(classes, pattern, NULL);
    glob_t found;
    if (glob(whole, GLOB_NOSORT, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        add(counters, found.gl_pathv[i]);
    globfree(&found);
}

GArray *network_find_counters(const char *classes)
{
    GArray *counters = g_array_new(FALSE, FALSE, sizeof(struct traffic_counter));
    g_array_set_clear_func(counters, clear_counter);
    /* Bridges, bonds and the loopback have no device, and would count traffic twice. */
    add_each(counters, classes, "/net/*/device", add_interface);
    add_each(counters, classes, "/infiniband/*/ports/*/counters", add_port);
    return counters;
}

uint64_t network_bytes(const GArray *counters)
{
    uint64_t bytes = 0;
    for (guint i = 0; i < counters->len; i++) {
        const struct traffic_counter *counter = &g_array_index(counters, struct traffic_counter, i);
        bytes += counter->unit_bytes * (uint64_t)procfs_number(counter->path, 0);
    }
    return bytes;
}
