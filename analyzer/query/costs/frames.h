/* The frames of a call chain as the source has them, each with the line that it is at. */
#pragma once

#include "analyzer/query/table.h"
#include "h5schema/experiment.h"

struct source_line {
    uint32_t file, line; /* NO_ROW and 0 when unknown */
};

#define NO_SOURCE_LINE ((struct source_line){NO_ROW, 0})

struct source_frame {
    const char *name;
    struct source_line at;
};

static inline bool source_lines_equal(struct source_line first, struct source_line second)
{
    return first.file == second.file && first.line == second.line;
}

/* Without its folders; "" for NO_ROW. */
const char *source_file_name(const struct experiment *experiment, uint32_t file);

/* "solve.c:12", which lives as long as the table; "" when it is unknown. */
const char *source_line_text(struct table *table, const struct experiment *experiment,
                             struct source_line line);

/* The line in the location's own function: for inlined code, that of the outermost call. */
struct source_line source_line_in_function(const struct experiment *experiment,
                                           const struct location *location);

/* Appends a struct source_frame for each inlined call at the context's location, innermost first,
 * and one for the function that holds them. */
void frames_append(GArray *frames, const struct experiment *experiment, uint32_t context);

/* Whether it may be one of the C library's functions that start a program or a thread. */
bool function_is_startup(const struct experiment *experiment, const struct function *function);

/* For each context, whether it and all its callers are such functions. To be freed. */
bool *frames_find_startup(const struct experiment *experiment);
