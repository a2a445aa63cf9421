/* How far the places of a thread's sleep can be trusted. A look takes a CPU from the task for a
 * good part of a millisecond, so it changes the sleeps that are briefer than that. */
#pragma once

#include "analyzer/query/selection/selection.h"

/* How much of the thread's time in such sleeps may have gone to a wrong place. */
double misplaced_sleep_ns(const struct thread *thread);
