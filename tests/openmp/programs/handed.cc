// Two phases hand different work to one parallel region, as with a library's parallel_for.
// Prints "NAME CPU" for each: the CPU seconds of its work.
#include <cstdio>
#include <ctime>
#include <functional>
#include <random>

#define APART __attribute__((noinline))

static double cpu_s[2];
static int rounds;
static volatile int calls;

static double cpu_time()
{
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return double(now.tv_sec) + double(now.tv_nsec) / 1e9;
}

template <int phase> static APART void kernel()
{
    double start_s = cpu_time(), x = 1.5;
    for (int i = 0; i < rounds * (1 + 2 * phase); i++) {
        x = x * 0.999 + 0.25;
        __asm__ volatile("" : : "g"(x));
    }
    double used_s = cpu_time() - start_s;
#pragma omp atomic
    cpu_s[phase] += used_s;
}

static APART void on_each_thread(const std::function<void()> &work)
{
#pragma omp parallel
    {
        work();
        calls = 1;
    }
    calls = 2;
}

static APART void assemble()
{
    on_each_thread([] { kernel<0>(); });
    calls = 3;
}

static APART void solve()
{
    on_each_thread([] { kernel<1>(); });
    calls = 4;
}

int main()
{
    // Equal steps would be a simple fraction of the sampling period on some processor.
    std::minstd_rand random;
    while (cpu_s[0] + cpu_s[1] < 3) {
        rounds = std::uniform_int_distribution<>(30000, 50000)(random);
        assemble();
        solve();
    }
    std::printf("assemble %f\nsolve %f\n", cpu_s[0], cpu_s[1]);
}
