/* How a table is stored in HDF5: a one-dimensional dataset of packed little-endian rows, in chunks
 * that pass through the standard shuffle and deflate filters. Shuffling stores a chunk column by
 * column. We apply both filters ourselves, several times faster than the library does. */
#pragma once

#include "h5schema/schema.h"

#include <hdf5.h>

enum {
    STORAGE_CHUNK_BYTES = 256 * 1024, /* at most, before compression */
    STORAGE_DEFLATE_LEVEL = 6,
};

/* Versions 2 and 3 of HDF5's superblock, which starts a file, with 8-byte addresses. */
struct superblock {
    char signature[8];
    uint8_t version, address_size, length_size, flags;
    uint64_t base, extension, end_of_file, root_group;
    uint32_t checksum;
} __attribute__((packed));

/* Call this before any other use of HDF5, so that the library prints nothing and runs nothing at
 * exit. From then on, a call that fails sets errno to the system's reason, or else to 0. */
void storage_start(void);

/* For `HDF5_ID name = ...`: closes any kind of identifier at the end of its scope. */
void storage_release(const hid_t *id);
#define HDF5_ID __attribute__((cleanup(storage_release))) hid_t

/* The type of a column's numbers, without the names of an enumeration. Do not close it. */
hid_t storage_number_type(const struct schema_column *column);

/* The type and the size of a row as this build writes it. */
hid_t storage_create_type(enum experiment_table table);
size_t storage_row_size(enum experiment_table table);

/* Reads an attribute that holds one integer. False when there is no such attribute. */
bool storage_read_attribute(hid_t file, const char *name, uint64_t *value);

/* Turns `count` structs into a shuffled chunk that has room for `chunk_rows`. */
void storage_shuffle(enum experiment_table table, const char *rows, size_t count, char *chunk,
                     size_t chunk_rows);

/* Copies one column, which starts at `bytes` in a shuffled chunk, into `count` zeroed structs. */
void storage_unshuffle(const struct schema_column *column, const char *bytes, size_t chunk_rows,
                       char *rows, size_t row_size, size_t count);
