#include "h5schema/chunk_packer.h"

#include "h5schema/pipeline.h"
#include "h5schema/plane_deflate.h"
#include "h5schema/storage.h"

#include <libdeflate.h>

enum {
    FAST_DEFLATE_LEVEL = 2, /* level 1 is slower on the long runs of a shuffled chunk */
    FAST_DEFLATE_ROWS = 4 * 1000 * 1000, /* with more counts and ticks, speed outweighs size */
};

struct chunk_slot {
    struct experiment *view; /* NULL until the slot is used */
    uint8_t *buffer;         /* the shuffled chunk, and then the deflated one */
    struct libdeflate_compressor *compressor;
    struct packed_chunk chunk;
};

struct chunk_packer {
    const struct experiment *experiment;
    chunk_taker *take;
    void *data;
    uint64_t row_counts[EXPERIMENT_TABLE_COUNT];
    bool is_huge;
    size_t deflated_room;
    struct chunk_slot slots[PIPELINE_SLOTS];

    enum experiment_table table;
    uint64_t chunk_rows, next_row;
};

struct chunk_packer *chunk_packer_create(const struct experiment *experiment, chunk_taker *take,
                                         void *data)
{
    struct chunk_packer *packer = g_new(struct chunk_packer, 1);
    *packer = (struct chunk_packer){.experiment = experiment, .take = take, .data = data};
    for (enum experiment_table table = 0; table < EXPERIMENT_TABLE_COUNT; table++)
        packer->row_counts[table] = experiment_merged_rows(experiment, table);
    packer->is_huge = packer->row_counts[EXPERIMENT_COUNTS] + packer->row_counts[EXPERIMENT_TICKS] >
                      FAST_DEFLATE_ROWS;
    packer->deflated_room =
        plane_deflate_bound(STORAGE_CHUNK_BYTES / sizeof(struct count), sizeof(struct count));
    return packer;
}

void chunk_packer_destroy(struct chunk_packer *packer)
{
    for (unsigned i = 0; i < PIPELINE_SLOTS && packer->slots[i].view; i++) {
        experiment_close_view(packer->slots[i].view);
        g_free(packer->slots[i].buffer);
        libdeflate_free_compressor(packer->slots[i].compressor);
    }
    g_free(packer);
}

static void slot_init(struct chunk_slot *slot, const struct chunk_packer *packer)
{
    slot->view = experiment_open_view(packer->experiment);
    slot->buffer = g_malloc(STORAGE_CHUNK_BYTES + packer->deflated_room);
    slot->compressor =
        libdeflate_alloc_compressor(packer->is_huge ? FAST_DEFLATE_LEVEL : STORAGE_DEFLATE_LEVEL);
    if (!slot->compressor)
        g_error("cannot compress: out of memory");
}

static bool start_chunk(void *data, unsigned index)
{
    struct chunk_packer *packer = data;
    if (packer->next_row >= packer->row_counts[packer->table])
        return false;
    if (!packer->slots[index].view)
        slot_init(&packer->slots[index], packer);
    packer->slots[index].chunk.first_row = packer->next_row;
    packer->next_row += packer->chunk_rows;
    return true;
}

static int pack_chunk(void *data, unsigned index, struct error *error)
{
    struct chunk_packer *packer = data;
    struct chunk_slot *slot = &packer->slots[index];
    enum experiment_table table = packer->table;
    uint64_t first = slot->chunk.first_row;
    size_t count = MIN(packer->chunk_rows, packer->row_counts[table] - first);
    const char *rows = experiment_fetch(slot->view, table, first, count, error);
    if (!rows)
        return -1;
    if (slot->view->stores[table] &&
        schema_check_rows(schema, table, rows, first, count, packer->row_counts, error) < 0)
        return error_set(error, "there is a fault in lprof: %s", error->text);
    storage_shuffle(table, rows, count, (char *)slot->buffer, packer->chunk_rows);

    size_t row_size = storage_row_size(table);
    uint8_t *deflated = slot->buffer + STORAGE_CHUNK_BYTES;
    slot->chunk.bytes = deflated;
    if (packer->is_huge && (table == EXPERIMENT_COUNTS || table == EXPERIMENT_TICKS))
        slot->chunk.size = plane_deflate(slot->buffer, packer->chunk_rows, row_size, deflated);
    else
        slot->chunk.size =
            libdeflate_zlib_compress(slot->compressor, slot->buffer, packer->chunk_rows * row_size,
                                     deflated, packer->deflated_room);
    return 0;
}

static int hand_over_chunk(void *data, unsigned index, struct error *error)
{
    struct chunk_packer *packer = data;
    return packer->take(packer->data, &packer->slots[index].chunk, error);
}

int chunk_packer_pack(struct chunk_packer *packer, enum experiment_table table, uint64_t chunk_rows,
                      struct error *error)
{
    static const struct pipeline_stages stages = {start_chunk, pack_chunk, hand_over_chunk};
    packer->table = table;
    packer->chunk_rows = chunk_rows;
    packer->next_row = 0;
    return pipeline_run(&stages, packer, packer->row_counts[table] > chunk_rows, error);
}
