#include "h5schema/storage.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

static herr_t find_errno(unsigned depth G_GNUC_UNUSED, const H5E_error2_t *entry, void *number)
{
    const char *label = entry->desc ? g_strrstr(entry->desc, ", errno = ") : NULL;
    if (label)
        *(int *)number = (int)strtol(label + strlen(", errno = "), NULL, 10);
    return 0;
}

/* HDF5 keeps a system call's errno only in the text of a message. While it makes that text it looks
 * up the time zone, which may change errno itself. */
static herr_t restore_errno(hid_t stack, void *data G_GNUC_UNUSED)
{
    int number = 0;
    H5Ewalk2(stack, H5E_WALK_DOWNWARD, find_errno, &number);
    errno = number;
    return 0;
}

void storage_start(void)
{
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, restore_errno, NULL);
}

void storage_release(const hid_t *id)
{
    if (*id > 0)
        H5Idec_ref(*id);
}

size_t storage_row_size(enum experiment_table table)
{
    size_t size = 0;
    for (unsigned i = 0; i < schema[table].column_count; i++)
        size += schema[table].columns[i].size;
    return size;
}

hid_t storage_number_type(const struct schema_column *column)
{
    if (column->rule == RULE_REAL)
        return H5T_IEEE_F64LE;
    if (column->size == sizeof(uint8_t))
        return H5T_STD_U8LE;
    return column->size == sizeof(uint64_t) ? H5T_STD_U64LE : H5T_STD_U32LE;
}

static hid_t create_column_type(const struct schema_column *column)
{
    const struct schema_enum *enumeration = column->enumeration;
    if (!enumeration)
        return H5Tcopy(storage_number_type(column));
    hid_t type = H5Tenum_create(storage_number_type(column));
    char buffer[SCHEMA_MAX_NAME];
    for (uint32_t value = 0; value < enumeration->name_count + enumeration->counter_count; value++)
        H5Tenum_insert(type, schema_enum_name(enumeration, value, buffer), &value);
    return type;
}

hid_t storage_create_type(enum experiment_table table)
{
    if (schema[table].row_size == 1)
        return H5Tcopy(H5T_STD_U8LE);
    hid_t type = H5Tcreate(H5T_COMPOUND, storage_row_size(table));
    size_t offset = 0;
    for (unsigned i = 0; i < schema[table].column_count; i++) {
        const struct schema_column *column = &schema[table].columns[i];
        HDF5_ID column_type = create_column_type(column);
        H5Tinsert(type, column->name, offset, column_type);
        offset += column->size;
    }
    return type;
}

bool storage_read_attribute(hid_t file, const char *name, uint64_t *value)
{
    HDF5_ID attribute = H5Aopen(file, name, H5P_DEFAULT);
    HDF5_ID space = H5Aget_space(attribute);
    return H5Sget_simple_extent_npoints(space) == 1 &&
           H5Aread(attribute, H5T_NATIVE_UINT64, value) >= 0;
}

enum {
    GROUP_ROWS = 64 /* compilers use vector instructions for a loop of a fixed length */
};

/* Copies the 32-bit words of one column into four planes, which hold zeros. */
static void shuffle_words(const char *cells, size_t row_size, size_t count, uint8_t *planes,
                          size_t plane_size)
{
    uint32_t words[GROUP_ROWS] = {0};
    for (size_t first = 0; first < count; first += GROUP_ROWS) {
        size_t rows = MIN(count - first, GROUP_ROWS);
        uint32_t bits = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < rows; i++)
            bits |= words[i] = *(const uint32_t *)(cells + (first + i) * row_size);
        for (unsigned byte = 0; bits; byte++, bits >>= 8) {
            uint8_t plane[GROUP_ROWS];
            for (size_t i = 0; i < GROUP_ROWS; i++)
                plane[i] = (uint8_t)(words[i] >> 8 * byte);
            memcpy(planes + byte * plane_size + first, plane, rows);
        }
    }
}

void storage_shuffle(enum experiment_table table, const char *rows, size_t count, char *chunk,
                     size_t chunk_rows)
{
    size_t row_size = schema[table].row_size;
    memset(chunk, 0, chunk_rows * storage_row_size(table));
    if (row_size == 1) {
        memcpy(chunk, rows, count);
        return;
    }
    for (unsigned i = 0; i < schema[table].column_count; i++) {
        const struct schema_column *column = &schema[table].columns[i];
        for (unsigned byte = 0; byte < column->size; byte += sizeof(uint32_t)) {
            shuffle_words(rows + column->offset + byte, row_size, count, (uint8_t *)chunk,
                          chunk_rows);
            chunk += sizeof(uint32_t) * chunk_rows;
        }
    }
}

static bool is_all_zero(const char *bytes, size_t count)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, count - 1) == 0;
}

static inline uint32_t join_bytes(const uint8_t *planes, size_t plane_size)
{
    return planes[0] | planes[plane_size] << 8 | planes[2 * plane_size] << 16 |
           (uint32_t)planes[3 * plane_size] << 24;
}

/* Joins four planes into a word of each row. The fixed batches let the compiler use vectors. */
static void unshuffle_words(const uint8_t *planes, size_t plane_size, char *cells, size_t row_size,
                            size_t count)
{
    uint32_t words[16];
    size_t row = 0;
    for (; row + G_N_ELEMENTS(words) <= count; row += G_N_ELEMENTS(words)) {
        for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
            words[i] = join_bytes(planes + row + i, plane_size);
#pragma GCC unroll 16
        for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
            *(uint32_t *)(cells + (row + i) * row_size) = words[i];
    }
    for (; row < count; row++)
        *(uint32_t *)(cells + row * row_size) = join_bytes(planes + row, plane_size);
}

void storage_unshuffle(const struct schema_column *column, const char *bytes, size_t chunk_rows,
                       char *rows, size_t row_size, size_t count)
{
    if (row_size == 1) {
        memcpy(rows, bytes, count);
        return;
    }
    for (unsigned byte = 0; byte < column->size; byte += sizeof(uint32_t)) {
        const char *planes = bytes + byte * chunk_rows;
        if (!is_all_zero(planes, sizeof(uint32_t) * chunk_rows)) /* as many high words are */
            unshuffle_words((const uint8_t *)planes, chunk_rows, rows + column->offset + byte,
                            row_size, count);
    }
}
