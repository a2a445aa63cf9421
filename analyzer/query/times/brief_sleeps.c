#include "analyzer/query/times/brief_sleeps.h"

#include <math.h>

/* Brief sleeps are divided among the collector's looks. If they fill more of a thread's life than
 * this share, the looks disturb it too much to be a fair sample. */
#define MOST_SAMPLED_BRIEF_SHARE 0.2

double misplaced_sleep_ns(const struct thread *thread)
{
    double brief_ns = (double)thread->brief_sleep_ns;
    double life_ns = (double)(thread->cpu_ns + thread->blocked_ns + thread->preempted_ns);
    return brief_ns > MOST_SAMPLED_BRIEF_SHARE * life_ns
               ? brief_ns
               : brief_ns / sqrt((double)MAX(thread->brief_sleep_looks, 1));
}
