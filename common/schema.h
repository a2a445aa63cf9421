/* Describes tables of fixed-size rows, and checks rows against that description. The experiment
 * file and the task file are both such sets of tables. Uses libc alone. */
#pragma once

#include "common/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SCHEMA_NO_ROW UINT32_MAX

/* Stands for a value of an enumeration whose name only a newer lprof knows. */
#define SCHEMA_UNKNOWN_VALUE (UINT32_MAX - 1)

enum {
    /* Every set of tables begins with these two. */
    SCHEMA_HEADER_TABLE = 0, /* has exactly one row */
    SCHEMA_TEXT_TABLE = 1,   /* holds strings, each ended by a zero byte; the first is "" */

    SCHEMA_MAX_VALUES = 1024, /* a file numbers the values of an enumeration below this */
    SCHEMA_MAX_NAME = 32,
};

/* Files store a name for each value of an enumeration, so its numbers are free to change. */
struct schema_enum {
    const char *const *names; /* by value */
    uint32_t name_count;
    uint32_t counter_count; /* further values follow the named ones: "counter_0", "counter_1"... */
    const char *substitute; /* the name that replaces an unknown one; NULL if none would be true */
};

/* What a column's values must be. */
enum column_rule {
    RULE_ANY,
    RULE_REAL,         /* a finite double, not negative; all other columns are unsigned integers */
    RULE_BELOW,        /* less than `limit` */
    RULE_ENUM,         /* a value of `enumeration`, whose counters are the rows of `target` */
    RULE_ROW,          /* a row of `target` */
    RULE_OPTIONAL_ROW, /* a row of `target`, or SCHEMA_NO_ROW */
    RULE_PARENT,       /* an earlier row of the same table, or SCHEMA_NO_ROW */
    RULE_SPAN,         /* the first of as many rows of `target` as the next column says */
};

struct schema_column {
    const char *name;
    unsigned offset, size; /* in the row's struct */
    enum column_rule rule;
    unsigned target; /* a table */
    uint64_t limit;
    const struct schema_enum *enumeration;
    bool is_required;       /* a file without this column is refused */
    uint64_t default_value; /* of an integer column that a file lacks; a double is 0 */
};

struct schema_table {
    const char *name;
    unsigned row_size;
    const struct schema_column *columns; /* a table of plain bytes has one, named "" */
    unsigned column_count;
    unsigned flags; /* each kind of file defines its own */
};

/* Checks `count` rows of `tables[table]`, the first being row `first`. `row_counts` has the number
 * of rows of each table. */
int schema_check_rows(const struct schema_table *tables, unsigned table, const char *rows,
                      uint64_t first, uint64_t count, const uint64_t *row_counts,
                      struct error *error);

/* Checks the content of the text table, so that any offset within it is a terminated string. */
int schema_check_text(const char *text, size_t size, struct error *error);

/* Replaces each index N in a 32-bit column of `count` rows with `new_rows[N]`, unless it is none.
 */
void schema_renumber(const struct schema_column *column, char *rows, size_t row_size, size_t count,
                     const uint32_t *new_rows);

/* Gives the column its default value in `count` zeroed rows. */
void schema_fill_default(const struct schema_column *column, char *rows, size_t row_size,
                         size_t count);

/* The name of a value below `name_count + counter_count`; it may be made in `buffer`. */
const char *schema_enum_name(const struct schema_enum *enumeration, uint32_t value,
                             char buffer[SCHEMA_MAX_NAME]);

/* Translates one file's numbers for an enumeration into this program's. */
struct value_map {
    uint32_t values[SCHEMA_MAX_VALUES];
    bool changes_values;
};

void value_map_init(struct value_map *map);

/* Records that the file stores `name` as `stored`, which is below SCHEMA_MAX_VALUES. Returns false
 * for an unknown name, which becomes the enumeration's substitute or else SCHEMA_UNKNOWN_VALUE. */
bool value_map_add(struct value_map *map, const struct schema_enum *enumeration, const char *name,
                   uint32_t stored);

/* Translates the column in `count` rows. Returns false if any became SCHEMA_UNKNOWN_VALUE. */
bool value_map_apply(const struct value_map *map, const struct schema_column *column, char *rows,
                     size_t row_size, size_t count);
