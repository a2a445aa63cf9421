#include "h5schema/row_store.h"

#include "common/packed_rows.h"
#include "common/whole_io.h"
#include "h5schema/thread_pool.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/resource.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

enum {
    PAGE_BYTES = 128 * 1024, /* at most, before packing */
    MOST_WAITING_PAGES = 32,

    /* Narrow rows are mostly noise, of which only the leading zeros can be saved. A wider row
     * repeats much of an earlier one, and zstd is both quicker and tighter there. */
    MOST_NARROW_ROW_BYTES = 64,
    WIDE_ROW_LEVEL = -1,
};

/* A network file system may accept a write and drop it later, so a page has a checksum. */
struct page {
    uint8_t *bytes; /* NULL if they are in the file */
    uint64_t offset, checksum;
    size_t size;
};

struct row_store {
    struct scratch *scratch;
    size_t row_size, page_rows;
    uint64_t count;
    GArray *pages;
    size_t memory_bytes;

    int descriptor; /* -1 until the file is needed */
    uint64_t file_size;
    bool is_file_full;
    bool is_shared; /* the pages and the file belong to another store */

    /* Once the pages go to the file, a thread packs and writes them while more rows are appended.
     * Until the store is sealed, only that thread uses `pages`, `packed` and the file. */
    GThreadPool *writer;        /* or NULL */
    GAsyncQueue *spare_windows; /* those that the writer has emptied */

    /* The rows of the page that is being filled, and later those of the pages last fetched. */
    GArray *window;
    uint64_t window_start;
    bool is_sealed;
    uint8_t *packed; /* room for one page */
};

static size_t packed_page_bound(size_t row_size)
{
    return MAX(packed_rows_bound(PAGE_BYTES / row_size, row_size), ZSTD_compressBound(PAGE_BYTES));
}

/* Returns how much of the store's `packed` it has filled. */
static size_t pack_page(const struct row_store *store, const GArray *rows)
{
    if (store->row_size <= MOST_NARROW_ROW_BYTES)
        return packed_rows_write(store->packed, rows->data, rows->len, store->row_size);
    size_t size = ZSTD_compress(store->packed, packed_page_bound(store->row_size), rows->data,
                                rows->len * store->row_size, WIDE_ROW_LEVEL);
    if (ZSTD_isError(size))
        g_error("cannot compress: %s", ZSTD_getErrorName(size)); /* out of memory */
    return size;
}

static void unpack_page(const struct row_store *store, struct cursor packed, char *rows,
                        size_t count)
{
    if (store->row_size <= MOST_NARROW_ROW_BYTES)
        packed_rows_read(&packed, rows, count, store->row_size);
    else if (ZSTD_isError(ZSTD_decompress(rows, count * store->row_size, packed.at, packed.left)))
        g_error("cannot decompress: out of memory");
}

/* Its data is never NULL. */
static GArray *create_window(size_t row_size)
{
    return g_array_sized_new(false, false, row_size, 1);
}

struct row_store *row_store_create(size_t row_size, struct scratch *scratch)
{
    struct row_store *store = g_new(struct row_store, 1);
    *store = (struct row_store){
        .scratch = scratch,
        .row_size = row_size,
        .page_rows = PAGE_BYTES / row_size,
        .pages = g_array_new(false, false, sizeof(struct page)),
        .descriptor = -1,
        .window = create_window(row_size),
        .packed = g_malloc(packed_page_bound(row_size)),
    };
    return store;
}

/* Waits until all pages are written. */
static void stop_writer(struct row_store *store)
{
    if (store->writer)
        g_thread_pool_free(g_steal_pointer(&store->writer), false, true);
    g_clear_pointer(&store->spare_windows, g_async_queue_unref);
}

void row_store_destroy(struct row_store *store)
{
    stop_writer(store);
    for (guint i = 0; !store->is_shared && i < store->pages->len; i++)
        g_free(g_array_index(store->pages, struct page, i).bytes);
    if (!store->is_shared && store->descriptor >= 0)
        close(store->descriptor);
    g_array_unref(store->pages);
    g_array_unref(store->window);
    g_free(store->packed);
    g_free(store);
}

static int create_nameless_file(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, ".lprof-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

static bool write_page(struct row_store *store, struct page *page)
{
    if (store->descriptor < 0)
        store->descriptor = create_nameless_file(store->scratch->folder);
    struct rlimit limit; /* a write beyond it would kill us */
    getrlimit(RLIMIT_FSIZE, &limit);
    if (store->descriptor < 0 || store->file_size + page->size > limit.rlim_cur ||
        whole_write(store->descriptor, store->packed, page->size, store->file_size) < 0)
        return false;
    page->offset = store->file_size;
    page->checksum = XXH3_64bits(store->packed, page->size);
    store->file_size += page->size;
    return true;
}

static bool wants_file(const struct row_store *store)
{
    return store->memory_bytes >= store->scratch->memory_bytes;
}

/* Empties `rows`. */
static void add_page(struct row_store *store, GArray *rows)
{
    struct page page = {.size = pack_page(store, rows)};
    if (wants_file(store) && !store->is_file_full)
        store->is_file_full = !write_page(store, &page);
    if (!wants_file(store) || store->is_file_full) {
        page.bytes = g_memdup2(store->packed, page.size);
        store->memory_bytes += page.size;
    }
    g_array_append_val(store->pages, page);
    g_array_set_size(rows, 0);
}

static void add_page_in_writer(void *rows, void *data)
{
    struct row_store *store = data;
    add_page(store, rows);
    g_async_queue_push(store->spare_windows, rows);
}

static void start_writer(struct row_store *store)
{
    store->spare_windows = g_async_queue_new_full((GDestroyNotify)g_array_unref);
    for (int i = 0; i < MOST_WAITING_PAGES; i++)
        g_async_queue_push(store->spare_windows, create_window(store->row_size));
    store->writer = thread_pool_create(add_page_in_writer, store, 1);
}

static void close_page(struct row_store *store)
{
    if (!store->spare_windows && wants_file(store))
        start_writer(store);
    if (!store->writer) {
        add_page(store, store->window);
        return;
    }
    g_thread_pool_push(store->writer, store->window, NULL);
    store->window = g_async_queue_pop(store->spare_windows);
}

uint64_t row_store_append(struct row_store *store, const void *rows, size_t count)
{
    g_assert(!store->is_sealed);
    for (size_t done = 0, piece; done < count; done += piece) {
        piece = MIN(count - done, store->page_rows - store->window->len);
        g_array_append_vals(store->window, (const char *)rows + done * store->row_size, piece);
        if (store->window->len == store->page_rows)
            close_page(store);
    }
    store->count += count;
    return store->count - count;
}

uint64_t row_store_count(const struct row_store *store)
{
    return store->count;
}

static bool read_page(struct row_store *store, const struct page *page)
{
    ssize_t size = whole_read(store->descriptor, store->packed, page->size, page->offset);
    if (size == (ssize_t)page->size && XXH3_64bits(store->packed, page->size) == page->checksum)
        return true;
    store->scratch->has_failed = true;
    error_set(&store->scratch->failure, "cannot read back a temporary file in %s: %s",
              store->scratch->folder,
              size < 0 ? g_strerror(errno) : "the file system has lost data, and may be full");
    return false;
}

/* Adds the next page to the window. */
static void extend_window(struct row_store *store)
{
    size_t kept = store->window->len;
    uint64_t first = store->window_start + kept;
    size_t count = MIN(store->count - first, store->page_rows);
    char *rows = g_array_set_size(store->window, kept + count)->data + kept * store->row_size;
    const struct page *page = &g_array_index(store->pages, struct page, first / store->page_rows);
    struct cursor packed = cursor_over(page->bytes ? page->bytes : store->packed, page->size);
    if (page->bytes || read_page(store, page))
        unpack_page(store, packed, rows, count);
    else
        memset(rows, 0, count * store->row_size);
}

static void seal(struct row_store *store)
{
    if (store->is_sealed)
        return;
    stop_writer(store);
    add_page(store, store->window);
    store->is_sealed = true;
}

struct row_store *row_store_share(struct row_store *store, struct scratch *scratch)
{
    seal(store);
    struct row_store *shared = row_store_create(store->row_size, scratch);
    g_array_unref(shared->pages);
    shared->pages = g_array_ref(store->pages);
    shared->count = store->count;
    shared->descriptor = store->descriptor;
    shared->is_sealed = shared->is_shared = true;
    return shared;
}

const void *row_store_fetch(struct row_store *store, uint64_t first, size_t count)
{
    seal(store);
    if (count == 0)
        return store->window->data;
    uint64_t end = store->window_start + store->window->len;
    if (first < store->window_start || first + count > end) {
        /* Only the rows from `first` on are kept, so the window always ends where a page does. */
        bool overlaps = first >= store->window_start && first < end;
        g_array_remove_range(store->window, 0,
                             overlaps ? first - store->window_start : store->window->len);
        store->window_start = overlaps ? first : first - first % store->page_rows;
        while (store->window_start + store->window->len < first + count)
            extend_window(store);
    }
    return store->window->data + (first - store->window_start) * store->row_size;
}
