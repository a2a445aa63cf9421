#include "analyzer/views/output/text.h"

#include "analyzer/text/escape.h"
#include "analyzer/text/shorten.h"
#include "analyzer/text/shorten_apart.h"
#include "analyzer/views/output/columns.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    WIDTH_WITHOUT_TERMINAL = 160,
    NARROWEST_PAGE = 20,
};

size_t text_page_width(void)
{
    const char *setting = getenv("COLUMNS");
    size_t width = setting ? strtoul(setting, NULL, 10) : 0;
    struct winsize size;
    if (width == 0 && (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ||
                       ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0))
        width = size.ws_col;
    return width == 0 ? WIDTH_WITHOUT_TERMINAL : MAX(width, NARROWEST_PAGE);
}

static void print_line(GString *line, bool is_bold)
{
    g_strchomp(line->str);
    is_bold = is_bold && isatty(STDOUT_FILENO) && !getenv("NO_COLOR");
    printf(is_bold ? "\033[1m%s\033[0m\n" : "%s\n", line->str);
    g_string_truncate(line, 0);
}

static void append_spaces(GString *line, size_t count)
{
    size_t start = line->len;
    memset(g_string_set_size(line, start + count)->str + start, ' ', count);
}

/* Returns the cells of a column of text, of GString, shortened to its width. */
static GPtrArray *fit_texts(const struct table *table, size_t row_count,
                            const struct shown_column *entry)
{
    GPtrArray *cells = text_list_create();
    for (size_t row = 0; row < row_count; row++) {
        g_ptr_array_add(cells, g_string_new(""));
        format_cell(cells->pdata[row], table_row(table, row), entry->column);
    }
    shorten_apart(cells, entry->width,
                  entry->column->kind == COLUMN_SYMBOL ? shorten_symbol : shorten_text);
    return cells;
}

static void append_cell(GString *line, const struct shown_column *entry, const char *text)
{
    bool is_text = column_is_text(entry->column);
    size_t padding = entry->width - MIN(entry->width, text_width(text));
    append_spaces(line, is_text ? 0 : padding);
    g_string_append(line, text);
    append_spaces(line, (is_text ? padding : 0) + COLUMN_GAP);
}

static void print_headings(const GArray *shown)
{
    g_autoptr(GString) line = g_string_new("");
    g_autoptr(GString) cell = g_string_new("");
    for (unsigned i = 0; i < shown->len; i++) {
        const struct shown_column *entry = &g_array_index(shown, struct shown_column, i);
        escape_plain(g_string_truncate(cell, 0), entry->column->heading);
        shorten_text(cell, entry->width);
        append_cell(line, entry, cell->str);
    }
    print_line(line, true);
}

static void print_rows(const struct table *table, size_t row_count, const GArray *shown)
{
    /* For each column: its cells, or NULL if none needs to be shortened. */
    g_autofree GPtrArray **texts = g_new0(GPtrArray *, shown->len);
    for (unsigned i = 0; i < shown->len; i++) {
        const struct shown_column *entry = &g_array_index(shown, struct shown_column, i);
        if (entry->width < entry->full_width)
            texts[i] = fit_texts(table, row_count, entry);
    }
    g_autoptr(GString) line = g_string_new("");
    g_autoptr(GString) whole = g_string_new("");
    for (size_t row = 0; row < row_count; row++) {
        for (unsigned i = 0; i < shown->len; i++) {
            const struct shown_column *entry = &g_array_index(shown, struct shown_column, i);
            GString *cell = texts[i] ? texts[i]->pdata[row] : whole;
            if (!texts[i])
                format_cell(cell, table_row(table, row), entry->column);
            if (cell->len == 0 && !column_is_text(entry->column))
                g_string_append_c(cell, '-');
            append_cell(line, entry, cell->str);
        }
        print_line(line, false);
    }
    for (unsigned i = 0; i < shown->len; i++)
        g_clear_pointer(&texts[i], g_ptr_array_unref);
}

/* Tables of several scopes mostly lack the same columns, which is said once. */
static void print_dropped_columns(const GArray *wanted, const GArray *shown)
{
    static guint last_hash;
    g_autoptr(GString) names = g_string_new("");
    for (unsigned i = 0, next = 0; i < wanted->len; i++) {
        const struct column *column = g_array_index(wanted, struct shown_column, i).column;
        if (next < shown->len && g_array_index(shown, struct shown_column, next).column == column) {
            next++;
            continue;
        }
        g_string_append(names, names->len ? ", " : "");
        /* A heading in lower case continues the one before it. */
        if (i > 0 && g_ascii_islower(column->heading[0]))
            g_string_append_printf(
                names, "%s ", g_array_index(wanted, struct shown_column, i - 1).column->heading);
        g_string_append(names, column->heading);
    }
    if (names->len > 0 && g_string_hash(names) != last_hash)
        text_print_paragraph(0, "No room for: %s (--format=csv has all)", names->str);
    last_hash = g_string_hash(names);
}

void text_print_table(const struct table *table, size_t row_limit)
{
    size_t row_count = row_limit ? MIN(row_limit, table->rows->len) : table->rows->len;
    if (row_count == 0)
        return;
    g_autoptr(GArray) shown = columns_measure(table, row_count);
    g_autoptr(GArray) wanted = g_array_copy(shown);
    columns_fit(shown, text_page_width());
    print_headings(shown);
    print_rows(table, row_count, shown);
    print_dropped_columns(wanted, shown);
}

G_GNUC_PRINTF(1, 0) static GString *format_plainly(const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    GString *plain = g_string_new("");
    escape_plain(plain, text);
    return plain;
}

void text_print_title(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autoptr(GString) title = format_plainly(format, arguments);
    va_end(arguments);
    shorten_text(title, text_page_width());
    print_line(title, true);
}

void text_print_paragraph(size_t indent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autoptr(GString) text = format_plainly(format, arguments);
    va_end(arguments);

    size_t page_width = text_page_width();
    indent = MIN(indent, page_width / 2);
    g_auto(GStrv) words = g_strsplit(text->str, " ", -1);
    g_autoptr(GString) line = g_string_new("");
    for (char **word = words; *word; word++) {
        shorten_text(g_string_assign(text, *word), page_width - indent);
        if (text_width(line->str) + text_width(text->str) > page_width) {
            print_line(line, false);
            append_spaces(line, indent);
        }
        g_string_append_c(g_string_append(line, text->str), ' ');
    }
    print_line(line, false);
}
