/* Figures and names as the summary's sentences give them. */
#pragma once

#include "analyzer/query/summary/summary.h"

enum {
    PHRASE_NAME_WIDTH = 56
};

/* A phrase is returned by value, so that `phrase_x(...).text` can be passed to printf and needs no
 * freeing. */
struct phrase {
    char text[512];
};

struct phrase phrase_format(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* "42%", or "42-57%" when the ends differ by more than a few points. */
struct phrase phrase_range(struct pct_range range);

/* "2.35 s", with three digits or more. */
struct phrase phrase_seconds(double time_s);

/* "1.96 GiB" */
struct phrase phrase_bytes(double bytes);

/* A function's name, shortened to fit a sentence. */
struct phrase phrase_function(const char *name);

/* "solve (solve.c:40)", or only the name if `source` is NULL or empty. */
struct phrase phrase_place(const char *function, const char *source);

/* A function's name, with the program's caller of unnamed code or of a library: "libx.so+0x40 under
 * solve".
 */
struct phrase phrase_work(const struct summary *summary, uint32_t function);

/* "loop 12 of solve (solve.c:40-52)", or "(solve.c:40)" for a loop of one line */
struct phrase phrase_loop(const struct ranking_row *loop);

/* "rank 3 on n2" */
struct phrase phrase_rank(const struct summary *summary, const struct rank_load *rank);

/* "the 4 working threads", or "3001 threads, about 1 at a time," if they follow one another. */
struct phrase phrase_working_threads(const struct summary *summary);

/* "MPI_Wait 12%, MPI_Send 3%": the longest calls. Empty when none takes a percent. */
struct phrase phrase_mpi_calls(const struct summary *summary, bool with_startup);

const char *summary_node_name(const struct summary *summary, uint32_t node);

static inline const char *plural(double count)
{
    return count == 1 ? "" : "s";
}
