/* Memory, files and GPUs. Each table is sorted by process. */
#pragma once

#include "common/resource_rows.h"

#define h5schema_resources_tables(X)                                                               \
    X(USAGES, usages, usage, 0)                                                                    \
    X(SERIES_POINTS, series_points, series_point, TABLE_STAYS_IN_FILE)                             \
    X(HOLDINGS, holdings, holding, 0)                                                              \
    X(FILE_VOLUMES, file_volumes, file_volume, 0)                                                  \
    X(FILE_ACCESSES, file_accesses, file_access, 0)                                                \
    X(GPUS, gpus, gpu, 0)
