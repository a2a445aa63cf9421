/* How far the places of a thread's sleep can be trusted. A sleep of a few tens of microseconds is
 * over before a look can read it, and is prolonged by the looks that do find it. */
#pragma once

#include "analyzer/query/selection/selection.h"

/* An estimate of the thread's time in such sleeps, and in waking from longer ones. */
double brief_sleep_ns(const struct thread *thread);

/* How much of that may have gone to a wrong place. */
double misplaced_sleep_ns(const struct thread *thread);
