/* The formats are those of RFC 1950 and RFC 1951. */
#include "h5schema/plane_deflate.h"

#include <glib.h>
#include <libdeflate.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    END_OF_BLOCK = 256,
    FIRST_LENGTH_SYMBOL = 257,
    SYMBOL_COUNT = 286,
    MIN_MATCH = 3,
    MAX_MATCH = 258,

    /* Four codes fit into a word beside the bits of an unfinished byte. */
    MAX_CODE_BITS = 14,

    NOISE_BITS = 7, /* a block whose codes take this many for each byte is noise */
    MAX_BLOCK_OVERHEAD = 192,
};

struct bit_writer {
    uint8_t *at;
    uint64_t bits;
    unsigned count;
};

/* `size` bytes from `start` on that repeat the byte before them. */
struct byte_run {
    uint32_t start, size;
};

struct huffman_code {
    uint32_t frequencies[SYMBOL_COUNT];
    uint16_t words[SYMBOL_COUNT];
    uint8_t lengths[SYMBOL_COUNT];
};

static inline void add_bits(struct bit_writer *writer, uint64_t value, unsigned count)
{
    writer->bits |= value << writer->count;
    writer->count += count;
}

static inline void flush_bits(struct bit_writer *writer)
{
    memcpy(writer->at, &writer->bits, sizeof writer->bits);
    writer->at += writer->count / 8;
    writer->bits >>= writer->count & ~7U;
    writer->count %= 8;
}

static void put_bits(struct bit_writer *writer, uint64_t value, unsigned count)
{
    add_bits(writer, value, count);
    flush_bits(writer);
}

/* Huffman codes are written from their highest bit. */
static uint16_t reverse_bits(unsigned word, unsigned count)
{
    word = (word & 0x5555) << 1 | (word >> 1 & 0x5555);
    word = (word & 0x3333) << 2 | (word >> 2 & 0x3333);
    word = (word & 0x0f0f) << 4 | (word >> 4 & 0x0f0f);
    return (uint16_t)(GUINT16_SWAP_LE_BE(word) >> (16 - count));
}

struct tree_node {
    uint32_t weight;
    uint16_t symbol, parent;
};

static int by_weight(const void *first, const void *second)
{
    const struct tree_node *a = first, *b = second;
    return a->weight != b->weight ? (a->weight > b->weight) - (a->weight < b->weight)
                                  : a->symbol - b->symbol;
}

/* `nodes` starts with at least two sorted leaves. Returns false if a code is too long. */
static bool find_lengths(struct huffman_code *code, struct tree_node *nodes, unsigned leaves)
{
    unsigned root = 2 * leaves - 2;
    for (unsigned node = leaves, leaf = 0, inner = leaves; node <= root; node++) {
        nodes[node].weight = 0;
        for (int child = 0; child < 2; child++) {
            bool takes_leaf =
                leaf < leaves && (inner == node || nodes[leaf].weight <= nodes[inner].weight);
            struct tree_node *lightest = &nodes[takes_leaf ? leaf++ : inner++];
            lightest->parent = (uint16_t)node;
            nodes[node].weight += lightest->weight;
        }
    }
    uint8_t depths[2 * SYMBOL_COUNT] = {0};
    for (unsigned node = root; node-- > 0;) {
        depths[node] = depths[nodes[node].parent] + 1;
        if (depths[node] > MAX_CODE_BITS)
            return false;
        if (node < leaves)
            code->lengths[nodes[node].symbol] = depths[node];
    }
    return true;
}

static void build_code(struct huffman_code *code)
{
    struct tree_node nodes[2 * SYMBOL_COUNT] = {0};
    unsigned leaves = 0;
    for (unsigned symbol = 0; symbol < SYMBOL_COUNT; symbol++)
        if (code->frequencies[symbol])
            nodes[leaves++] = (struct tree_node){code->frequencies[symbol], symbol, 0};
    qsort(nodes, leaves, sizeof *nodes, by_weight);
    while (!find_lengths(code, nodes, leaves))
        for (unsigned leaf = 0; leaf < leaves; leaf++) /* more even weights give a flatter tree */
            nodes[leaf].weight = nodes[leaf].weight / 2 + 1;

    unsigned next_words[MAX_CODE_BITS + 2] = {0};
    for (unsigned leaf = 0; leaf < leaves; leaf++)
        next_words[code->lengths[nodes[leaf].symbol] + 1]++;
    for (unsigned length = 1; length <= MAX_CODE_BITS; length++)
        next_words[length] = 2 * (next_words[length - 1] + next_words[length]);
    for (unsigned symbol = 0; symbol < SYMBOL_COUNT; symbol++)
        if (code->lengths[symbol])
            code->words[symbol] =
                reverse_bits(next_words[code->lengths[symbol]]++, code->lengths[symbol]);
}

/* Each length is written in four plain bits. The only distance, 1, has a code of one bit. */
static void put_block_header(struct bit_writer *writer, const struct huffman_code *code,
                             bool is_last)
{
    enum {
        DYNAMIC_CODES = 2,
        LENGTH_SYMBOLS = 19,
        REPEAT_SYMBOLS = 3, /* they are listed first, and we do without them */
    };
    put_bits(writer, is_last, 1);
    put_bits(writer, DYNAMIC_CODES, 2);
    put_bits(writer, SYMBOL_COUNT - FIRST_LENGTH_SYMBOL, 5);
    put_bits(writer, 0, 5);
    put_bits(writer, LENGTH_SYMBOLS - 4, 4);
    for (unsigned i = 0; i < LENGTH_SYMBOLS; i++)
        put_bits(writer, i < REPEAT_SYMBOLS ? 0 : 4, 3);
    for (unsigned symbol = 0; symbol < SYMBOL_COUNT; symbol++)
        put_bits(writer, reverse_bits(code->lengths[symbol], 4), 4);
    put_bits(writer, reverse_bits(1, 4), 4);
}

/* A match's length is a symbol, and `extra_bits` of the length less MIN_MATCH. */
static unsigned length_symbol(unsigned length, unsigned *extra_bits)
{
    unsigned excess = length - MIN_MATCH;
    *extra_bits = excess < 8 || length == MAX_MATCH ? 0 : g_bit_storage(excess) - 3;
    return length == MAX_MATCH ? SYMBOL_COUNT - 1
                               : FIRST_LENGTH_SYMBOL + 4 * *extra_bits + (excess >> *extra_bits);
}

static uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Looks at two words at a time, and so finds only the runs that fill such a step. Ends the list
 * with an empty run. */
static void find_runs(const uint8_t *bytes, size_t size, GArray *runs)
{
    enum {
        STEP = 2 * sizeof(uint64_t)
    };
    g_array_set_size(runs, 0);
    for (size_t at = 1, done = 1; at + STEP <= size; at += STEP) {
        uint64_t repeated = bytes[at - 1] * (UINT64_MAX / UINT8_MAX);
        if ((word_at(bytes + at) ^ repeated) | (word_at(bytes + at + STEP / 2) ^ repeated))
            continue;
        size_t start = at, end = at + STEP;
        while (start > done && bytes[start - 2] == (uint8_t)repeated)
            start--;
        while (end + sizeof repeated <= size && word_at(bytes + end) == repeated)
            end += sizeof repeated;
        while (end < size && bytes[end] == (uint8_t)repeated)
            end++;
        if ((end - start) % MAX_MATCH < MIN_MATCH)
            end -= (end - start) % MAX_MATCH;
        struct byte_run run = {start, end - start};
        g_array_append_val(runs, run);
        done = end + 1;
        at = done - STEP;
    }
    struct byte_run last = {size, 0};
    g_array_append_val(runs, last);
}

static void count_symbols(struct huffman_code *code, const uint8_t *bytes, const GArray *runs)
{
    for (size_t i = 0, at = 0; i < runs->len; i++) {
        struct byte_run run = g_array_index(runs, struct byte_run, i);
#pragma GCC unroll 4
        for (; at < run.start; at++)
            code->frequencies[bytes[at]]++;
        unsigned extra_bits;
        code->frequencies[length_symbol(MAX_MATCH, &extra_bits)] += run.size / MAX_MATCH;
        if (run.size % MAX_MATCH)
            code->frequencies[length_symbol(run.size % MAX_MATCH, &extra_bits)]++;
        at += run.size;
    }
    code->frequencies[END_OF_BLOCK] = 1;
}

static void put_literals(struct bit_writer *writer, const struct huffman_code *code,
                         const uint8_t *at, const uint8_t *end)
{
    struct bit_writer local = *writer; /* so that it stays in registers */
    for (; end - at >= 4; at += 4) {
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++)
            add_bits(&local, code->words[at[i]], code->lengths[at[i]]);
        flush_bits(&local);
    }
    for (; at < end; at++)
        add_bits(&local, code->words[*at], code->lengths[*at]);
    flush_bits(&local);
    *writer = local;
}

static void put_run(struct bit_writer *writer, const struct huffman_code *code, unsigned size)
{
    for (unsigned length; (length = MIN(size, MAX_MATCH)) > 0; size -= length) {
        unsigned extra_bits, symbol = length_symbol(length, &extra_bits);
        add_bits(writer, code->words[symbol], code->lengths[symbol]);
        /* The one further bit, a zero, is the distance. */
        put_bits(writer, (length - MIN_MATCH) & ((1U << extra_bits) - 1), extra_bits + 1);
    }
}

/* Noise is stored as it is, because decoding it would be most of a reader's work. */
static bool is_noise(const struct huffman_code *code, size_t size)
{
    size_t bits = 0;
    for (unsigned symbol = 0; symbol < SYMBOL_COUNT; symbol++)
        bits += (size_t)code->frequencies[symbol] * code->lengths[symbol];
    return size <= UINT16_MAX && bits >= size * NOISE_BITS;
}

static void put_stored_block(struct bit_writer *writer, const uint8_t *bytes, size_t size,
                             bool is_last)
{
    put_bits(writer, is_last, 3);
    put_bits(writer, 0, -writer->count % 8);
    put_bits(writer, size | (size ^ UINT16_MAX) << 16, 32);
    writer->at = mempcpy(writer->at, bytes, size);
}

static void put_block(struct bit_writer *writer, const uint8_t *bytes, size_t size, bool is_last,
                      GArray *runs)
{
    struct huffman_code code = {0};
    find_runs(bytes, size, runs);
    count_symbols(&code, bytes, runs);
    build_code(&code);
    if (is_noise(&code, size)) {
        put_stored_block(writer, bytes, size, is_last);
        return;
    }
    put_block_header(writer, &code, is_last);
    for (size_t i = 0, at = 0; i < runs->len; i++) {
        struct byte_run run = g_array_index(runs, struct byte_run, i);
        put_literals(writer, &code, bytes + at, bytes + run.start);
        put_run(writer, &code, run.size);
        at = run.start + run.size;
    }
    put_bits(writer, code.words[END_OF_BLOCK], code.lengths[END_OF_BLOCK]);
}

size_t plane_deflate_bound(size_t plane_size, size_t plane_count)
{
    return (plane_size * MAX_CODE_BITS / 8 + MAX_BLOCK_OVERHEAD) * plane_count;
}

size_t plane_deflate(const uint8_t *planes, size_t plane_size, size_t plane_count, uint8_t *stream)
{
    enum {
        ZLIB_HEADER = 0x0178 /* deflate with a window of 32 KB, at the fastest level */
    };
    struct bit_writer writer = {.at = stream};
    put_bits(&writer, ZLIB_HEADER, 16);
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(struct byte_run));
    const uint8_t *end = planes + plane_size * plane_count;
    for (const uint8_t *first = planes, *next; first < end; first = next) {
        /* A constant plane needs no code of its own, and joins the block before it. */
        next = first + plane_size;
        while (next < end && memcmp(next, next + 1, plane_size - 1) == 0)
            next += plane_size;
        put_block(&writer, first, (size_t)(next - first), next == end, runs);
    }
    put_bits(&writer, 0, -writer.count % 8);
    put_bits(&writer, GUINT32_TO_BE(libdeflate_adler32(1, planes, (size_t)(end - planes))), 32);
    return (size_t)(writer.at - stream);
}
