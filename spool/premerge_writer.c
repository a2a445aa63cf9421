#include "spool/block.h"
#include "spool/node_contexts.h"
#include "spool/premerge.h"
#include "spool/premerge_format.h"
#include "spool/task_file.h"
#include "spool/task_layout.h"
#include "spool/task_order.h"

struct premerging {
    struct node_file *file;
    uint64_t end;
    struct task_reader *reader;
    struct node_contexts *contexts;
    struct spool_task task;
    GArray *headers;
    GByteArray *payload;
    struct error *error;
};

/* Empties the payload. */
static int append_payload(struct premerging *premerging)
{
    g_autoptr(GByteArray) block = g_byte_array_new();
    block_pack_lightly(block, premerging->payload);
    g_byte_array_set_size(premerging->payload, 0);
    return node_file_append(premerging->file, block, &premerging->end, premerging->error);
}

static int append_task(struct premerging *premerging, unsigned index)
{
    struct spool_task *task = &premerging->task;
    if (task_reader_read(premerging->reader, index, task, premerging->error) < 0)
        return -1;
    const struct spool_header *header = spool_task_header(task);
    if (header->state == TASK_RUNNING || header->role == TASK_SCRIPT)
        return error_set(premerging->error, "a task is unfinished, or is a script");
    g_array_append_vals(premerging->headers, header, 1);
    node_contexts_join(premerging->contexts, task);
    task_order_rows(task);
    for (int table = 0; table < SPOOL_TABLE_COUNT; table++)
        premerge_put_table(premerging->payload, task->tables[table]);
    return append_payload(premerging);
}

static int append_summary(struct premerging *premerging, const char *code_path)
{
    struct code_index index;
    code_index_init(&index);
    code_index_fill(&index, code_path);
    g_autofree char *code_name = g_path_get_basename(code_path);
    GByteArray *payload = premerging->payload;
    const char *layout = task_layout_describe();
    g_byte_array_append(payload, (const uint8_t *)layout, strlen(layout) + 1);
    g_byte_array_append(payload, (const uint8_t *)code_name, strlen(code_name) + 1);
    g_byte_array_append(payload, (const uint8_t *)&index.covered_size, sizeof index.covered_size);
    premerge_put_table(payload, premerging->headers);
    premerge_put_table(payload, index.entries);
    code_index_deinit(&index);
    return append_payload(premerging);
}

static int append_all(struct premerging *premerging, const char *code_path, uint64_t deadline_ns)
{
    struct premerge_footer footer = {.first_task = premerging->end};
    memcpy(footer.magic, PREMERGE_MAGIC, sizeof footer.magic);
    for (unsigned i = 0; i < task_reader_count(premerging->reader); i++) {
        if (clock_ns(CLOCK_MONOTONIC) > deadline_ns)
            return error_set(premerging->error, "the premerge takes too long");
        if (append_task(premerging, i) < 0)
            return -1;
    }
    footer.summary = premerging->end;
    if (append_summary(premerging, code_path) < 0)
        return -1;
    g_byte_array_append(premerging->payload, (const uint8_t *)&footer, sizeof footer);
    if (node_file_append(premerging->file, premerging->payload, &premerging->end,
                         premerging->error) < 0)
        return -1;
    return node_file_close(premerging->file, premerging->error);
}

int premerge_write(struct node_file *file, uint64_t end, const char *code_path,
                   uint64_t deadline_ns, struct error *error)
{
    struct task_reader *reader = task_reader_open(node_file_path(file), error);
    if (!reader)
        return -1;
    struct premerging premerging = {
        .file = file,
        .end = end,
        .reader = reader,
        .contexts = node_contexts_create(),
        .headers = g_array_new(false, false, sizeof(struct spool_header)),
        .payload = g_byte_array_new(),
        .error = error,
    };
    spool_task_init(&premerging.task);
    int result = append_all(&premerging, code_path, deadline_ns);
    spool_task_deinit(&premerging.task);
    g_byte_array_unref(premerging.payload);
    g_array_unref(premerging.headers);
    node_contexts_destroy(premerging.contexts);
    task_reader_close(reader);
    return result;
}
