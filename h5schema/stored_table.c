#include "h5schema/stored_table.h"

#include "h5schema/version_1.h"

#include <libdeflate.h>
#include <string.h>

enum {
    MAX_DEFLATE_RATIO = 1032
};

/* Most builds of HDF5 must not be called by two threads at once. */
static GMutex library_mutex;

struct chunk_buffers {
    struct libdeflate_decompressor *decompressor;
    char deflated[2 * STORAGE_CHUNK_BYTES], shuffled[STORAGE_CHUNK_BYTES];
};

struct stored_column {
    bool is_present;
    size_t offset;         /* in a stored row */
    struct value_map *map; /* for an enumeration */
};

static void map_value(struct stored_table *stored, unsigned index, const char *name, uint32_t value)
{
    const struct schema_enum *enumeration = stored->layout->columns[index].enumeration;
    if (!value_map_add(stored->columns[index].map, enumeration, name, value))
        stored->has_unknown_names |= !enumeration->substitute;
}

static bool map_version_1_names(struct stored_table *stored, unsigned index)
{
    const char *const *names =
        version_1_value_names(stored->layout->name, stored->layout->columns[index].name);
    for (uint32_t value = 0; names && names[value]; value++)
        map_value(stored, index, names[value], value);
    return names != NULL;
}

static bool map_stored_names(struct stored_table *stored, unsigned index, hid_t type)
{
    if (H5Tget_class(type) != H5T_ENUM || H5Tget_size(type) > sizeof(uint64_t) ||
        H5Tget_order(type) != H5T_ORDER_LE)
        return false;
    for (int member = 0, count = H5Tget_nmembers(type); member < count; member++) {
        uint64_t value = 0;
        if (H5Tget_member_value(type, member, &value) < 0 || value >= SCHEMA_MAX_VALUES)
            return false;
        char *name = H5Tget_member_name(type, member);
        if (!name)
            return false;
        map_value(stored, index, name, value);
        H5free_memory(name);
    }
    return true;
}

static bool has_our_number_type(hid_t type, const struct schema_column *column)
{
    if (H5Tget_class(type) != H5T_ENUM)
        return H5Tequal(type, storage_number_type(column)) > 0;
    HDF5_ID base = H5Tget_super(type);
    return H5Tequal(base, storage_number_type(column)) > 0;
}

static int match_column(struct stored_table *stored, unsigned index, hid_t row_type,
                        uint64_t format_version, struct error *error)
{
    const struct schema_column *column = &stored->layout->columns[index];
    struct stored_column *match = &stored->columns[index];
    bool is_whole_row = column->name[0] == '\0';
    int member = is_whole_row ? 0 : H5Tget_member_index(row_type, column->name);
    if (member < 0 && column->is_required)
        return error_set(error, "\"%s\" lacks the column \"%s\"", stored->layout->name,
                         column->name);
    if (member < 0)
        return 0;

    HDF5_ID type = is_whole_row ? H5Tcopy(row_type) : H5Tget_member_type(row_type, member);
    match->is_present = true;
    match->offset = is_whole_row ? 0 : H5Tget_member_offset(row_type, member);
    stored->needs_library |= !has_our_number_type(type, column) ||
                             match->offset + column->size > stored->stored_row_size;
    if (!column->enumeration)
        return 0;
    match->map = g_new(struct value_map, 1);
    value_map_init(match->map);
    if (format_version == 1 ? map_version_1_names(stored, index)
                            : map_stored_names(stored, index, type))
        return 0;
    return error_set(error, "the column \"%s\" of \"%s\" does not name its values as an HDF5 enum",
                     column->name, stored->layout->name);
}

static bool is_shuffled_and_deflated(hid_t properties, size_t row_size)
{
    size_t value_count = 1;
    unsigned shuffled_size = 0;
    return H5Pget_nfilters(properties) == 2 &&
           H5Pget_filter2(properties, 0, NULL, &value_count, &shuffled_size, 0, NULL, NULL) ==
               H5Z_FILTER_SHUFFLE &&
           shuffled_size == row_size &&
           H5Pget_filter2(properties, 1, NULL, NULL, NULL, 0, NULL, NULL) == H5Z_FILTER_DEFLATE;
}

/* False for a dataset whose rows HDF5 would take from other files or fill in, and for one that
 * claims more rows than the file could hold. */
static bool rows_are_in_file(const struct stored_table *stored, hid_t file, hid_t properties)
{
    hsize_t file_size = 0;
    H5Fget_filesize(file, &file_size);
    return stored->stored_row_size > 0 &&
           stored->row_count <= file_size * MAX_DEFLATE_RATIO / stored->stored_row_size &&
           H5Pget_layout(properties) != H5D_VIRTUAL && H5Pget_external_count(properties) == 0 &&
           H5Dget_storage_size(stored->dataset) > 0;
}

static void choose_chunk_rows(struct stored_table *stored, hid_t properties)
{
    hsize_t most_rows = STORAGE_CHUNK_BYTES / stored->stored_row_size;
    stored->needs_library |= !is_shuffled_and_deflated(properties, stored->stored_row_size) ||
                             H5Pget_chunk(properties, 1, &stored->chunk_rows) != 1 ||
                             stored->chunk_rows == 0 || stored->chunk_rows > most_rows;
    if (stored->needs_library)
        stored->chunk_rows = MAX(most_rows, 1);
}

static int refuse_storage(const struct stored_table *stored, struct error *error)
{
    return error_set(error, "\"%s\" is missing, or not stored as lprof stores it",
                     stored->layout->name);
}

int stored_table_open(struct stored_table *stored, hid_t file, uint64_t format_version,
                      const struct schema_table *layout, struct error *error)
{
    stored->layout = layout;
    stored->dataset = H5Dopen2(file, layout->name, H5P_DEFAULT);
    if (stored->dataset < 0 && !(layout->flags & TABLE_IS_REQUIRED) &&
        H5Lexists(file, layout->name, H5P_DEFAULT) == 0)
        return 0;
    HDF5_ID space = H5Dget_space(stored->dataset);
    hsize_t row_count;
    if (H5Sget_simple_extent_ndims(space) != 1 ||
        H5Sget_simple_extent_dims(space, &row_count, NULL) < 0)
        return refuse_storage(stored, error);
    stored->row_count = row_count;
    if (row_count == 0)
        return 0;

    HDF5_ID row_type = H5Dget_type(stored->dataset);
    HDF5_ID properties = H5Dget_create_plist(stored->dataset);
    stored->stored_row_size = H5Tget_size(row_type);
    if (!rows_are_in_file(stored, file, properties) ||
        H5Tget_class(row_type) != (layout->row_size == 1 ? H5T_INTEGER : H5T_COMPOUND))
        return refuse_storage(stored, error);
    stored->columns = g_new0(struct stored_column, layout->column_count);
    for (unsigned i = 0; i < layout->column_count; i++)
        if (match_column(stored, i, row_type, format_version, error) < 0)
            return -1;
    choose_chunk_rows(stored, properties);
    return 0;
}

void stored_table_close(struct stored_table *stored)
{
    storage_release(&stored->dataset);
    for (unsigned i = 0; stored->columns && i < stored->layout->column_count; i++)
        g_free(stored->columns[i].map);
    g_free(stored->columns);
}

struct chunk_buffers *chunk_buffers_create(void)
{
    struct chunk_buffers *buffers = g_new(struct chunk_buffers, 1);
    buffers->decompressor = libdeflate_alloc_decompressor();
    return buffers;
}

void chunk_buffers_destroy(struct chunk_buffers *buffers)
{
    if (buffers)
        libdeflate_free_decompressor(buffers->decompressor);
    g_free(buffers);
}

/* A thread-safe build of HDF5 keeps its settings for each thread, so they are made again here. */
static GMutexLocker *enter_library(void)
{
    GMutexLocker *locker = g_mutex_locker_new(&library_mutex);
    storage_start();
    return locker;
}

static bool read_deflated(const struct stored_table *stored, struct chunk_buffers *buffers,
                          hsize_t first, hsize_t *size)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = enter_library();
    uint32_t skipped_filters;
    return H5Dget_chunk_storage_size(stored->dataset, &first, size) >= 0 &&
           *size <= sizeof buffers->deflated &&
           H5Dread_chunk(stored->dataset, H5P_DEFAULT, &first, &skipped_filters,
                         buffers->deflated) >= 0 &&
           skipped_filters == 0;
}

static bool read_directly(const struct stored_table *stored, struct chunk_buffers *buffers,
                          hsize_t first, size_t count, char *rows)
{
    hsize_t size;
    if (!read_deflated(stored, buffers, first, &size) ||
        libdeflate_zlib_decompress(buffers->decompressor, buffers->deflated, size,
                                   buffers->shuffled, stored->chunk_rows * stored->stored_row_size,
                                   NULL) != LIBDEFLATE_SUCCESS)
        return false;
    for (unsigned i = 0; i < stored->layout->column_count; i++)
        if (stored->columns[i].is_present)
            storage_unshuffle(&stored->layout->columns[i],
                              buffers->shuffled + stored->columns[i].offset * stored->chunk_rows,
                              stored->chunk_rows, rows, stored->layout->row_size, count);
    return true;
}

/* The type of a row's struct, with the columns that the file has. */
static hid_t create_struct_type(const struct stored_table *stored)
{
    if (stored->layout->row_size == 1)
        return H5Tcopy(H5T_STD_U8LE);
    hid_t type = H5Tcreate(H5T_COMPOUND, stored->layout->row_size);
    for (unsigned i = 0; i < stored->layout->column_count; i++) {
        const struct schema_column *column = &stored->layout->columns[i];
        if (stored->columns[i].is_present)
            H5Tinsert(type, column->name, column->offset, storage_number_type(column));
    }
    return type;
}

/* Left to itself, HDF5 would replace a number that does not fit with the nearest one that does. */
static H5T_conv_ret_t refuse_conversion(H5T_conv_except_t exception G_GNUC_UNUSED,
                                        hid_t source_type G_GNUC_UNUSED,
                                        hid_t target_type G_GNUC_UNUSED, void *source G_GNUC_UNUSED,
                                        void *target G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    return H5T_CONV_ABORT;
}

static bool read_through_library(const struct stored_table *stored, hsize_t first, hsize_t count,
                                 char *rows)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = enter_library();
    HDF5_ID type = create_struct_type(stored);
    HDF5_ID in_memory = H5Screate_simple(1, &count, NULL);
    HDF5_ID in_file = H5Dget_space(stored->dataset);
    HDF5_ID transfer = H5Pcreate(H5P_DATASET_XFER);
    return H5Pset_type_conv_cb(transfer, refuse_conversion, NULL) >= 0 &&
           H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &first, NULL, &count, NULL) >= 0 &&
           H5Dread(stored->dataset, type, in_memory, in_file, transfer, rows) >= 0;
}

/* Fills the columns that the file lacks, and gives enumerations this build's numbers. */
static void complete_rows(struct stored_table *stored, char *rows, size_t count)
{
    size_t row_size = stored->layout->row_size;
    for (unsigned i = 0; i < stored->layout->column_count; i++) {
        const struct schema_column *column = &stored->layout->columns[i];
        const struct stored_column *match = &stored->columns[i];
        if (!match->is_present)
            schema_fill_default(column, rows, row_size, count);
        else if (match->map && !value_map_apply(match->map, column, rows, row_size, count))
            stored->met_unknown_value = true;
    }
}

int stored_table_read(struct stored_table *stored, struct chunk_buffers *buffers, uint64_t first,
                      uint64_t end, char *rows, struct error *error)
{
    for (; first < end; first += stored->chunk_rows) {
        size_t count = MIN(stored->chunk_rows, end - first);
        if (stored->layout->row_size > 1) /* plain bytes are overwritten whole */
            memset(rows, 0, count * stored->layout->row_size);
        if (!(stored->needs_library ? read_through_library(stored, first, count, rows)
                                    : read_directly(stored, buffers, first, count, rows)))
            return error_set(error, "a part of \"%s\" cannot be read", stored->layout->name);
        complete_rows(stored, rows, count);
        rows += count * stored->layout->row_size;
    }
    return 0;
}
