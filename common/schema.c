#include "common/schema.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* What a number without a name becomes: no check accepts it. */
#define INVALID_VALUE UINT32_MAX

/* Read as an integer, a finite double without a minus sign lies below this. */
#define INFINITY_BITS UINT64_C(0x7ff0000000000000)

static uint64_t integer_at(const char *row, const struct schema_column *column)
{
    const void *cell = row + column->offset;
    if (column->size == sizeof(uint32_t))
        return *(const uint32_t *)cell;
    return column->size == sizeof(uint64_t) ? *(const uint64_t *)cell : *(const uint8_t *)cell;
}

/* The number that the column's values must stay below. */
static uint64_t upper_bound(const struct schema_column *column, const uint64_t *row_counts)
{
    if (column->rule == RULE_BELOW)
        return column->limit;
    if (column->rule != RULE_ENUM)
        return row_counts[column->target];
    const struct schema_enum *enumeration = column->enumeration;
    return enumeration->name_count + (enumeration->counter_count ? row_counts[column->target] : 0);
}

static bool obeys_rule(const struct schema_column *column, const char *row, uint64_t index,
                       uint64_t bound)
{
    if (column->rule == RULE_REAL) {
        double real = *(const double *)(row + column->offset);
        return isfinite(real) && real >= 0;
    }
    uint64_t value = integer_at(row, column);
    switch (column->rule) {
    case RULE_OPTIONAL_ROW:
        return value < bound || value == SCHEMA_NO_ROW;
    case RULE_PARENT:
        return value < index || value == SCHEMA_NO_ROW;
    case RULE_SPAN:
        return value <= bound && integer_at(row, column + 1) <= bound - value;
    default:
        return value < bound;
    }
}

static inline uint64_t count_rows_below(const char *cells, size_t size, size_t row_size,
                                        uint64_t count, uint64_t bound)
{
#pragma GCC unroll 8
    for (uint64_t row = 0; row < count; row++) {
        uint64_t value = 0;
        memcpy(&value, cells + row * row_size, size);
        if (value >= bound)
            return row;
    }
    return count;
}

/* A quick loop for the commonest columns of the large tables. Returns a number of rows from the
 * first on that obey the rule. */
static uint64_t count_plain_rows(const struct schema_column *column, const char *rows,
                                 size_t row_size, uint64_t count, uint64_t bound)
{
    const char *cells = rows + column->offset;
    if (column->rule == RULE_REAL)
        return count_rows_below(cells, sizeof(double), row_size, count, INFINITY_BITS);
    if (column->size == sizeof(uint32_t) && (column->rule == RULE_ROW || column->rule == RULE_ENUM))
        return count_rows_below(cells, sizeof(uint32_t), row_size, count, bound);
    return 0;
}

static bool refers_to_rows(const struct schema_column *column)
{
    return column->rule == RULE_ROW || column->rule == RULE_OPTIONAL_ROW ||
           column->rule == RULE_SPAN;
}

int schema_check_rows(const struct schema_table *tables, unsigned table, const char *rows,
                      uint64_t first, uint64_t count, const uint64_t *row_counts,
                      struct error *error)
{
    const struct schema_table *layout = &tables[table];
    if (table == SCHEMA_HEADER_TABLE && count != 1)
        return error_set(error, "\"%s\" does not have exactly one row", layout->name);
    if (count == 0)
        return 0;
    for (unsigned i = 0; i < layout->column_count; i++) {
        const struct schema_column *column = &layout->columns[i];
        if (column->rule == RULE_ANY)
            continue;
        uint64_t bound = upper_bound(column, row_counts);
        uint64_t row = count_plain_rows(column, rows, layout->row_size, count, bound);
        while (row < count && obeys_rule(column, rows + row * layout->row_size, first + row, bound))
            row++;
        if (row == count)
            continue;
        if (refers_to_rows(column) && bound == 0)
            return error_set(error, "\"%s\" is missing or empty, but \"%s\" refers to it",
                             tables[column->target].name, layout->name);
        return error_set(error, "\"%s\" is out of range in row %" PRIu64 " of \"%s\"", column->name,
                         first + row, layout->name);
    }
    return 0;
}

int schema_check_text(const char *text, size_t size, struct error *error)
{
    if (size == 0 || text[0] != '\0' || text[size - 1] != '\0')
        return error_set(error, "\"text\" does not begin and end with a zero byte");
    return 0;
}

void schema_renumber(const struct schema_column *column, char *rows, size_t row_size, size_t count,
                     const uint32_t *new_rows)
{
    for (size_t row = 0; row < count; row++) {
        uint32_t *cell = (uint32_t *)(rows + row * row_size + column->offset);
        *cell = *cell == SCHEMA_NO_ROW ? SCHEMA_NO_ROW : new_rows[*cell];
    }
}

void schema_fill_default(const struct schema_column *column, char *rows, size_t row_size,
                         size_t count)
{
    for (size_t row = 0; column->default_value && row < count; row++)
        memcpy(rows + row * row_size + column->offset, &column->default_value, column->size);
}

const char *schema_enum_name(const struct schema_enum *enumeration, uint32_t value,
                             char buffer[SCHEMA_MAX_NAME])
{
    if (value < enumeration->name_count)
        return enumeration->names[value];
    snprintf(buffer, SCHEMA_MAX_NAME, "counter_%" PRIu32, value - enumeration->name_count);
    return buffer;
}

static uint32_t value_named(const struct schema_enum *enumeration, const char *name)
{
    char buffer[SCHEMA_MAX_NAME];
    for (uint32_t value = 0; value < enumeration->name_count + enumeration->counter_count; value++)
        if (strcmp(schema_enum_name(enumeration, value, buffer), name) == 0)
            return value;
    return SCHEMA_UNKNOWN_VALUE;
}

void value_map_init(struct value_map *map)
{
    for (size_t i = 0; i < SCHEMA_MAX_VALUES; i++)
        map->values[i] = INVALID_VALUE;
    map->changes_values = false;
}

bool value_map_add(struct value_map *map, const struct schema_enum *enumeration, const char *name,
                   uint32_t stored)
{
    uint32_t value = value_named(enumeration, name);
    bool is_known = value != SCHEMA_UNKNOWN_VALUE;
    if (!is_known && enumeration->substitute)
        value = value_named(enumeration, enumeration->substitute);
    map->values[stored] = value;
    map->changes_values |= value != stored;
    return is_known;
}

bool value_map_apply(const struct value_map *map, const struct schema_column *column, char *rows,
                     size_t row_size, size_t count)
{
    bool are_known = true;
    for (size_t row = 0; map->changes_values && row < count; row++) {
        uint32_t *cell = (uint32_t *)(rows + row * row_size + column->offset);
        *cell = *cell < SCHEMA_MAX_VALUES ? map->values[*cell] : INVALID_VALUE;
        are_known &= *cell != SCHEMA_UNKNOWN_VALUE;
    }
    return are_known;
}
