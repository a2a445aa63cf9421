/* read_rows counts|measures EXPERIMENT [NODES]: reads the counts of all threads, or of those on the
 * listed nodes, as a report does, and throws them away. With "measures" it also reads their loop
 * measurements. No report that needs those rows can take less. */
#include "analyzer/query/selection/parts.h"
#include "analyzer/query/selection/selection.h"
#include "h5schema/file.h"

#include <err.h>

static int read_part(void *reads_measures, const struct part *part, struct error *error)
{
    const struct experiment *experiment = part->selection->experiment;
    for (uint32_t i = 0; i < part->scope.count; i++) {
        const struct thread *thread = ROW(experiment->threads, thread, part_thread(part, i));
        if (!experiment_counts(experiment, thread, error) ||
            (*(bool *)reads_measures && !experiment_loop_measures(experiment, thread, error)))
            return -1;
    }
    return 0;
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc > 4)
        errx(2, "usage: read_rows counts|measures EXPERIMENT [NODES]");
    bool reads_measures = g_str_equal(argv[1], "measures");
    struct error error;
    struct filter filter = {.nodes = argv[3]};
    struct experiment *experiment = experiment_read(argv[2], &error);
    struct selection *selection = experiment ? selection_create(experiment, &filter, &error) : NULL;
    const struct part_job job = {.add = read_part};
    if (!selection || parts_add_up(&job, &reads_measures, selection, &selection->whole, &error) < 0)
        errx(1, "%s", error.text);
    return 0;
}
