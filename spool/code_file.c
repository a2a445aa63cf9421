/* Each block of a code file holds functions as (key, 32-bit size, bytes). Appends from one node are
 * atomic on every file system, which is why nodes do not share a file. */
#include "spool/code_file.h"

#include "common/whole_io.h"
#include "spool/block_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

struct stored_function {
    struct code_key key; /* first, so that a pointer to the function is one to its key */
    size_t size;
    uint8_t bytes[];
};

struct code_store {
    GHashTable *keys;
    GPtrArray *functions; /* owns them, in the order read */
};

struct code_writer {
    char *path;
    int descriptor;
    off_t known_size;    /* how much of the file `written` covers */
    GHashTable *written; /* keys */
    struct code_store *added;
};

static guint hash_key(gconstpointer key)
{
    return (guint)XXH3_64bits(key, sizeof(struct code_key));
}

static gboolean keys_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(struct code_key)) == 0;
}

static void visit_payload(const GByteArray *payload, code_visitor *visit, void *data)
{
    for (struct cursor block = cursor_over(payload->data, payload->len); block.left;) {
        struct code_key key;
        const void *key_bytes = cursor_take(&block, sizeof key);
        uint32_t code_size = cursor_u32(&block);
        const void *code = cursor_take(&block, code_size);
        if (block.failed)
            return;
        memcpy(&key, key_bytes, sizeof key);
        visit(&key, code, code_size, data);
    }
}

/* Returns where the last intact block ends. */
static size_t visit_blocks(const void *bytes, size_t size, code_visitor *visit, void *data)
{
    g_autoptr(GByteArray) payload = g_byte_array_new();
    struct cursor file = cursor_over(bytes, size);
    size_t end = 0;
    do {
        while (block_unpack(&file, payload)) {
            end = size - file.left;
            visit_payload(payload, visit, data);
        }
    } while (block_skip(&file));
    return end;
}

struct code_store *code_store_create(void)
{
    struct code_store *store = g_new(struct code_store, 1);
    store->keys = g_hash_table_new(hash_key, keys_equal);
    store->functions = g_ptr_array_new_with_free_func(g_free);
    return store;
}

void code_store_destroy(struct code_store *store)
{
    g_hash_table_unref(store->keys);
    g_ptr_array_unref(store->functions);
    g_free(store);
}

static void store_function(const struct code_key *key, const void *bytes, size_t size, void *data)
{
    struct code_store *store = data;
    if (g_hash_table_contains(store->keys, key))
        return;
    struct stored_function *function = g_malloc(sizeof *function + size);
    function->key = *key;
    function->size = size;
    memcpy(function->bytes, bytes, size);
    g_hash_table_add(store->keys, function);
    g_ptr_array_add(store->functions, function);
}

int code_store_read(struct code_store *store, const char *path, uint64_t offset,
                    struct error *error)
{
    struct block_file file;
    if (block_file_open(&file, path, error) < 0)
        return -1;
    struct cursor rest = block_file_at(&file, offset, G_MAXINT);
    visit_blocks(rest.at, rest.left, store_function, store);
    block_file_close(&file);
    return file.failure ? error_set(error, "cannot read %s: %s", path, g_strerror(file.failure))
                        : 0;
}

void code_index_init(struct code_index *index)
{
    *index = (struct code_index){.entries = g_array_new(FALSE, FALSE, sizeof(struct code_entry))};
}

void code_index_deinit(struct code_index *index)
{
    g_array_unref(index->entries);
}

static void add_entry(const struct code_key *key, const void *bytes G_GNUC_UNUSED,
                      size_t size G_GNUC_UNUSED, void *data)
{
    struct code_index *index = data;
    struct code_entry entry = {*key, index->covered_size};
    g_array_append_val(index->entries, entry);
}

void code_index_fill(struct code_index *index, const char *path)
{
    struct error ignored;
    struct block_file file;
    if (block_file_open(&file, path, &ignored) < 0)
        return;
    g_autoptr(GByteArray) payload = g_byte_array_new();
    for (uint64_t end = 0; block_file_unpack(&file, &end, payload); index->covered_size = end)
        visit_payload(payload, add_entry, index);
    block_file_close(&file);
}

/* The first entry from `first` on whose function the store lacks, or the number of entries. */
static guint next_lacking(const struct code_store *store, const GArray *entries, guint first)
{
    while (
        first < entries->len &&
        g_hash_table_contains(store->keys, &g_array_index(entries, struct code_entry, first).key))
        first++;
    return first;
}

bool code_store_read_indexed(struct code_store *store, const char *path,
                             const struct code_index *index)
{
    const GArray *entries = index->entries;
    guint next = next_lacking(store, entries, 0);
    struct error ignored;
    struct block_file file;
    if (next == entries->len || block_file_open(&file, path, &ignored) < 0)
        return next == entries->len;
    g_autoptr(GByteArray) payload = g_byte_array_new();
    for (guint tried = G_MAXUINT; next < entries->len && next != tried;) {
        tried = next;
        uint64_t offset = g_array_index(entries, struct code_entry, next).block_offset;
        if (block_file_unpack(&file, &offset, payload))
            visit_payload(payload, store_function, store);
        next = next_lacking(store, entries, next);
    }
    block_file_close(&file);
    return next == entries->len;
}

void code_store_each(const struct code_store *store, code_visitor *visit, void *data)
{
    for (guint i = 0; i < store->functions->len; i++) {
        const struct stored_function *function = store->functions->pdata[i];
        visit(&function->key, function->bytes, function->size, data);
    }
}

struct code_writer *code_writer_open(const char *path, bool *is_first, struct error *error)
{
    int flags = O_RDWR | O_APPEND | O_CLOEXEC;
    int descriptor = open(path, flags | O_CREAT | O_EXCL, 0666);
    *is_first = descriptor >= 0;
    if (descriptor < 0 && errno == EEXIST)
        descriptor = open(path, flags);
    if (descriptor < 0) {
        error_set(error, "cannot create %s: %m", path);
        return NULL;
    }
    struct code_writer *writer = g_new0(struct code_writer, 1);
    writer->path = g_strdup(path);
    writer->descriptor = descriptor;
    writer->written = g_hash_table_new_full(hash_key, keys_equal, g_free, NULL);
    writer->added = code_store_create();
    return writer;
}

void code_writer_close(struct code_writer *writer)
{
    close(writer->descriptor);
    g_hash_table_unref(writer->written);
    code_store_destroy(writer->added);
    g_free(writer->path);
    g_free(writer);
}

static void note_written(const struct code_key *key, const void *bytes G_GNUC_UNUSED,
                         size_t size G_GNUC_UNUSED, void *data)
{
    struct code_writer *writer = data;
    g_hash_table_add(writer->written, g_memdup2(key, sizeof *key));
}

void code_writer_refresh(struct code_writer *writer)
{
    struct stat status;
    if (fstat(writer->descriptor, &status) < 0 || status.st_size <= writer->known_size)
        return;
    size_t size = (size_t)(status.st_size - writer->known_size);
    g_autofree void *bytes = g_malloc(size);
    ssize_t got = whole_read(writer->descriptor, bytes, size, (uint64_t)writer->known_size);
    if (got > 0)
        writer->known_size += (off_t)visit_blocks(bytes, (size_t)got, note_written, writer);
}

bool code_writer_has(const struct code_writer *writer, const struct code_key *key)
{
    return g_hash_table_contains(writer->written, key) ||
           g_hash_table_contains(writer->added->keys, key);
}

void code_writer_add(struct code_writer *writer, const struct code_key *key, const void *bytes,
                     size_t size)
{
    store_function(key, bytes, size, writer->added);
}

static GByteArray *pack_unwritten(const struct code_writer *writer)
{
    g_autoptr(GByteArray) payload = g_byte_array_new();
    for (guint i = 0; i < writer->added->functions->len; i++) {
        const struct stored_function *function = writer->added->functions->pdata[i];
        uint32_t size = (uint32_t)function->size;
        if (g_hash_table_contains(writer->written, &function->key))
            continue;
        g_byte_array_append(payload, (const uint8_t *)&function->key, sizeof function->key);
        g_byte_array_append(payload, (const uint8_t *)&size, sizeof size);
        g_byte_array_append(payload, function->bytes, size);
    }
    GByteArray *block = g_byte_array_new();
    if (payload->len)
        block_pack(block, payload);
    return block;
}

int code_writer_commit(struct code_writer *writer, struct error *error)
{
    if (writer->added->functions->len == 0)
        return 0;
    code_writer_refresh(writer);
    g_autoptr(GByteArray) block = pack_unwritten(writer);
    if (block_write(writer->descriptor, block, writer->path, error) < 0)
        return -1;
    /* When nobody else wrote meanwhile, there is no need to read our own block back. */
    if (lseek(writer->descriptor, 0, SEEK_CUR) == writer->known_size + block->len)
        writer->known_size += block->len;
    code_store_each(writer->added, note_written, writer);
    code_store_destroy(writer->added);
    writer->added = code_store_create();
    return block->len > 0;
}

void code_writer_start_writeback(struct code_writer *writer)
{
    sync_file_range(writer->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
}
