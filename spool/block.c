#include "spool/block.h"

#include <errno.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

static const char plain_magic[8] = "lprofSP1", labelled_magic[8] = "lprofSP2";

/* Collectors run on the job's cores, so these are zstd's quickest levels with and without entropy
 * coding. */
enum {
    COMPRESSION_LEVEL = 1,
    LIGHT_COMPRESSION_LEVEL = -1,
};

/* Larger than any task's tables; it bounds what a damaged file can make a reader allocate. */
#define MAX_PAYLOAD_SIZE (1U << 30)

struct block_header {
    char magic[sizeof plain_magic];
    uint64_t size, checksum; /* of what follows: any label, and the compressed bytes */
};

G_STATIC_ASSERT(BLOCK_MAX_HEADER_SIZE == sizeof(struct block_header) + sizeof(struct block_label));

static uint16_t check_of(const struct block_label *label)
{
    return (uint16_t)XXH3_64bits(label, offsetof(struct block_label, check));
}

bool block_label_is_intact(const struct block_label *label)
{
    return label->check == check_of(label);
}

static void pack(GByteArray *file, const struct block_label *label, const GByteArray *payload,
                 int level)
{
    struct block_header header;
    size_t start = file->len, bound = ZSTD_compressBound(payload->len);
    size_t label_size = label ? sizeof *label : 0;
    g_byte_array_set_size(file, start + sizeof header + label_size + bound);
    uint8_t *body = file->data + start + sizeof header;
    if (label) {
        struct block_label checked = *label;
        checked.check = check_of(label);
        memcpy(body, &checked, label_size);
    }
    size_t size = ZSTD_compress(body + label_size, bound, payload->data, payload->len, level);
    if (ZSTD_isError(size))
        g_error("cannot compress: %s", ZSTD_getErrorName(size)); /* out of memory */

    memcpy(header.magic, label ? labelled_magic : plain_magic, sizeof header.magic);
    header.size = label_size + size;
    header.checksum = XXH3_64bits(body, header.size);
    memcpy(file->data + start, &header, sizeof header);
    g_byte_array_set_size(file, start + sizeof header + header.size);
}

void block_pack(GByteArray *file, const GByteArray *payload)
{
    pack(file, NULL, payload, COMPRESSION_LEVEL);
}

void block_pack_labelled(GByteArray *file, const struct block_label *label,
                         const GByteArray *payload)
{
    pack(file, label, payload, COMPRESSION_LEVEL);
}

void block_pack_lightly(GByteArray *file, const GByteArray *payload)
{
    pack(file, NULL, payload, LIGHT_COMPRESSION_LEVEL);
}

static size_t label_size_of(const struct block_header *header)
{
    bool is_labelled = memcmp(header->magic, labelled_magic, sizeof header->magic) == 0;
    return is_labelled ? sizeof(struct block_label) : 0;
}

static bool take_header(struct cursor *file, struct block_header *header)
{
    const void *bytes = cursor_take(file, sizeof *header);
    if (!bytes)
        return false;
    memcpy(header, bytes, sizeof *header);
    return label_size_of(header) || memcmp(header->magic, plain_magic, sizeof header->magic) == 0;
}

uint64_t block_size(struct cursor file)
{
    struct block_header header;
    return take_header(&file, &header) && header.size <= MAX_PAYLOAD_SIZE
               ? sizeof header + header.size
               : 0;
}

bool block_read_label(struct cursor file, struct block_label *label)
{
    struct block_header header;
    if (!take_header(&file, &header) || !label_size_of(&header) || file.left < sizeof *label)
        return false;
    memcpy(label, file.at, sizeof *label);
    return true;
}

/* Returns the compressed bytes of an intact block, or NULL. */
static const uint8_t *take_block(struct cursor *file, size_t *size)
{
    struct block_header header;
    const uint8_t *body = take_header(file, &header) ? cursor_take(file, header.size) : NULL;
    if (!body || header.size < label_size_of(&header) ||
        XXH3_64bits(body, header.size) != header.checksum)
        return NULL;
    *size = header.size - label_size_of(&header);
    return body + label_size_of(&header);
}

bool block_is_intact(struct cursor file)
{
    size_t size;
    return take_block(&file, &size) != NULL;
}

bool block_unpack(struct cursor *file, GByteArray *payload)
{
    struct cursor block = *file;
    size_t size = 0;
    const uint8_t *packed = take_block(&block, &size);
    if (!packed)
        return false;

    unsigned long long payload_size = ZSTD_getFrameContentSize(packed, size);
    if (payload_size > MAX_PAYLOAD_SIZE)
        return false;
    g_byte_array_set_size(payload, payload_size);
    if (ZSTD_decompress(payload->data, payload->len, packed, size) != payload_size)
        return false;
    *file = block;
    return true;
}

bool block_skip(struct cursor *file)
{
    const uint8_t *next =
        file->left ? memmem(file->at + 1, file->left - 1, plain_magic, sizeof plain_magic) : NULL;
    return next && cursor_take(file, (size_t)(next - file->at));
}

const uint8_t *block_find_labelled(struct cursor file)
{
    return memmem(file.at, file.left, labelled_magic, sizeof labelled_magic);
}

int block_write(int descriptor, const GByteArray *bytes, const char *path, struct error *error)
{
    for (size_t done = 0; done < bytes->len;) {
        ssize_t written = write(descriptor, bytes->data + done, bytes->len - done);
        if (written < 0 && errno != EINTR)
            return error_set(error, "cannot write %s: %m", path);
        done += (size_t)MAX(written, 0);
    }
    return 0;
}
