/* lives threads|processes COUNT MS: runs that many, one after another, each for that much CPU time
 * in three phases. Prints the percent of all CPU time that each phase took by its own timer. */
#include "known.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static double life_s, *phase_s;

__attribute__((always_inline)) static inline void phase(int number, double share)
{
    double start = seconds_of(CLOCK_THREAD_CPUTIME_ID), now = start;
    while (now < start + share * life_s) {
        spin(20000);
        now = seconds_of(CLOCK_THREAD_CPUTIME_ID);
    }
    phase_s[number] += now - start;
}

KNOWN static void early(void)
{
    phase(0, 0.3);
}

KNOWN static void middle(void)
{
    phase(1, 0.55);
}

KNOWN static void late(void)
{
    phase(2, 0.15);
}

static void *live(void *unused)
{
    if (life_s > 0) {
        /* A new process's page faults would otherwise fall in early(), but outside its timer. */
        phase(3, 0);
        early();
        middle();
        late();
    }
    return unused;
}

int main(int argc, char **argv)
{
    phase_s =
        mmap(NULL, 4 * sizeof(double), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (argc != 4)
        return 2;
    life_s = strtod(argv[3], NULL) / 1000;
    for (long count = strtol(argv[2], NULL, 10); count > 0; count--) {
        pthread_t thread;
        if (strcmp(argv[1], "threads") == 0) {
            pthread_create(&thread, NULL, live, NULL);
            pthread_join(thread, NULL);
        } else if (fork() == 0) {
            live(NULL);
            _exit(0);
        } else {
            wait(NULL);
        }
    }
    double total_s = all_cpu_seconds();
    for (int i = 0; i < 3; i++)
        printf("%f\n", 100 * phase_s[i] / total_s);
    printf("%f\n", total_s);
    return 0;
}
