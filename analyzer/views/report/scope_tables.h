/* Computes a view's table for one scope after another. Where there are many large scopes, several
 * threads do that, each with its own copy of the view. */
#pragma once

#include "analyzer/views/report/view.h"

/* Gets the sorted tables in order, on the caller's thread. Returns false if it wants no more. */
typedef bool table_taker(void *data, const struct table *table, const struct scope *scope);

/* `scopes` is an array of struct scope. */
int scope_tables_compute(const struct view *view, const struct selection *selection,
                         const GArray *scopes, table_taker *take, void *data, struct error *error);
