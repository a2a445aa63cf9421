/* read_counts EXPERIMENT [NODES]: reads the counts of all threads, or of those on the listed nodes,
 * as a report does, and throws them away. No report that needs those counts can take less. */
#include "analyzer/query/selection/parts.h"
#include "analyzer/query/selection/selection.h"
#include "h5schema/file.h"

#include <err.h>

static int read_part(void *sums G_GNUC_UNUSED, const struct part *part, struct error *error)
{
    const struct experiment *experiment = part->selection->experiment;
    for (uint32_t i = 0; i < part->scope.count; i++) {
        const struct thread *thread = ROW(experiment->threads, thread, part_thread(part, i));
        if (!experiment_counts(experiment, thread, error))
            return -1;
    }
    return 0;
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3)
        errx(2, "usage: read_counts EXPERIMENT [NODES]");
    struct error error;
    struct filter filter = {.nodes = argv[2]};
    struct experiment *experiment = experiment_read(argv[1], &error);
    struct selection *selection = experiment ? selection_create(experiment, &filter, &error) : NULL;
    const struct part_job job = {.add = read_part};
    if (!selection || parts_add_up(&job, &filter, selection, &selection->whole, &error) < 0)
        errx(1, "%s", error.text);
    return 0;
}
