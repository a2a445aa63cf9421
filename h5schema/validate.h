/* Checks that every index of an experiment is in range, so that queries need not. */
#pragma once

#include "h5schema/schema.h"

/* Checks all rows that are in memory. `row_counts` also counts those that stay in the file. */
int validate_experiment(const struct experiment *experiment,
                        const uint64_t row_counts[EXPERIMENT_TABLE_COUNT], struct error *error);

/* The same for an experiment of which nothing stays in a file. */
int validate_in_memory(const struct experiment *experiment, struct error *error);
bool validate_table_in_memory(const struct experiment *experiment, enum experiment_table table);

/* Checks the rows of one table that are in memory. */
int validate_table(const struct experiment *experiment, enum experiment_table table,
                   const uint64_t *row_counts, struct error *error);
