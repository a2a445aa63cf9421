/* The traffic of the whole node's network adapters, InfiniBand included. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The files that count it, as an array that frees its elements; empty if there is no adapter.
 * `classes` is "/sys/class". */
GArray *network_find_counters(const char *classes);

/* The bytes sent and received so far. It may be slow, because some adapters ask their firmware. */
uint64_t network_bytes(const GArray *counters);
