/* The unit of every spool file: a compressed payload behind a header with its checksum. */
#pragma once

#include "common/cursor.h"
#include "common/error.h"

#include <glib.h>

/* In a file with many writers, a block has a label that says where it belongs. */
struct block_label {
    uint64_t writer;
    uint32_t sequence; /* counts the writer's blocks */
    uint16_t is_checkpoint;
    uint16_t check; /* of the label alone; it is set as the block is packed */
};

/* Whether the label of a torn block can still be believed. */
bool block_label_is_intact(const struct block_label *label);

enum {
    BLOCK_MAX_HEADER_SIZE = 24 + sizeof(struct block_label)
};

/* Appends `payload` to `file` as one block. */
void block_pack(GByteArray *file, const GByteArray *payload);
void block_pack_labelled(GByteArray *file, const struct block_label *label,
                         const GByteArray *payload);

/* For a payload that is compact already. The block is a little larger, and several times quicker to
 * unpack. */
void block_pack_lightly(GByteArray *file, const GByteArray *payload);

/* These three look at the block at the cursor. The first two believe its header, and give 0 and
 * false when there is none. */
uint64_t block_size(struct cursor file);
bool block_read_label(struct cursor file, struct block_label *label);
bool block_is_intact(struct cursor file);

/* Replaces `payload` with the block at the cursor and moves past it. False, without moving, when no
 * whole and intact block starts there. */
bool block_unpack(struct cursor *file, GByteArray *payload);

/* Moves to the next place, after this one, where a block may start; false when there is none. */
bool block_skip(struct cursor *file);

/* The first place at or after the cursor where a labelled block may start, or NULL. */
const uint8_t *block_find_labelled(struct cursor file);

/* Writes all of `bytes` to a descriptor of the file `path`. */
int block_write(int descriptor, const GByteArray *bytes, const char *path, struct error *error);
