#pragma once

#include <glib.h>

/* Sorts an array of uint32_t, and returns it as "0-3,8". To be freed. */
char *rank_list_format(GArray *ranks);
