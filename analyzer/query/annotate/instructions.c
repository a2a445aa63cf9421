/* Lists an annotation's instructions. The experiment does not store which instructions form a loop,
 * so the loops are found again in the stored code, with the same result as in the merge. */
#include "analyzer/query/annotate/assembly.h"
#include "analyzer/query/annotate/target.h"
#include "binary/loops/function_loops.h"

#include <inttypes.h>
#include <math.h>

enum {
    CONTEXT_INSTRUCTIONS = 3,
    LONGEST_LOOP_SHOWN_WHOLE = 300,
};

struct instruction_note {
    double own_ns, inclusive_ns;
    const struct loop_mark *mark; /* or NULL */
    bool is_wanted, is_notable;
};

struct loop_note {
    uint32_t row; /* in the experiment, or NO_ROW */
    unsigned depth;
};

struct lister {
    const struct annotation_target *target;
    const struct line *lines;
    uint32_t line_count;
    struct function_loops loops;
    struct instruction_note *instruction_notes;
    struct loop_note *loop_notes;
};

static void note_loops(struct lister *lister, uint32_t body)
{
    const struct forest *forest = &lister->loops.forest;
    for (uint32_t loop = 0; loop < forest->loop_count; loop++) {
        uint32_t parent = forest->loops[loop].parent;
        lister->loop_notes[loop] = (struct loop_note){
            NO_ROW, parent == NO_LOOP ? 1 : lister->loop_notes[parent].depth + 1};
    }
    const GArray *rows = lister->target->experiment->loops;
    for (uint32_t i = 0; i < rows->len; i++) {
        const struct loop *row = ROW(rows, loop, i);
        uint32_t loop =
            row->body == body ? function_loops_headed_at(&lister->loops, row->address) : NO_LOOP;
        if (loop == NO_LOOP)
            continue;
        lister->loop_notes[loop].row = i;
        struct loop_members members = function_loops_members(&lister->loops, loop);
        for (uint32_t member = 0; row == lister->target->loop && member < members.count; member++)
            lister->instruction_notes[members.instructions[member]].is_wanted = true;
    }
}

static void note_marks(struct lister *lister, uint32_t body)
{
    const struct experiment *experiment = lister->target->experiment;
    for (guint i = 0; i < experiment->loop_marks->len; i++) {
        const struct loop_mark *mark = ROW(experiment->loop_marks, loop_mark, i);
        if (ROW(experiment->loops, loop, mark->loop)->body != body)
            continue;
        uint32_t index = listing_find(&lister->loops.listing, mark->address);
        if (index != NO_INSTRUCTION)
            lister->instruction_notes[index].mark = mark;
    }
}

static const char *format_marks(struct table *table, const struct loop_mark *mark)
{
    static const struct {
        enum loop_mark_flag flag;
        const char *word;
    } words[] = {{MARK_SPARSE, "sparse"},
                 {MARK_INDIRECT, "indirect"},
                 {MARK_CHAIN, "chain"},
                 {MARK_DIVISION, "divider"},
                 {MARK_DATA_BRANCH, "depends on data"}};
    g_autoptr(GString) text = g_string_new("");
    if (mark->flags & MARK_STRIDED)
        g_string_printf(text, "stride %s%" PRIu64, mark->flags & MARK_BACKWARD ? "-" : "",
                        mark->stride_bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (mark->flags & words[i].flag)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", words[i].word);
    return table_format(table, "%s", text->str);
}

static void note_time(struct lister *lister, const struct timed_location *timed)
{
    const struct listing *listing = &lister->loops.listing;
    uint32_t index = listing_find(listing, timed->location->address);
    if (index == NO_INSTRUCTION || (timed->own_ns == 0 && timed->inclusive_ns == 0))
        return;
    struct instruction_note *notes = lister->instruction_notes;
    notes[index].own_ns += timed->own_ns;
    notes[index].inclusive_ns += timed->inclusive_ns;
    for (uint32_t i = index - MIN(index, CONTEXT_INSTRUCTIONS);
         i <= index + CONTEXT_INSTRUCTIONS && i < listing->count; i++)
        notes[i].is_notable = true;
}

static bool is_in_notable_loop(const struct lister *lister, uint32_t loop)
{
    return loop != NO_LOOP && lister->loop_notes[loop].row != NO_ROW &&
           !lister->loops.forest.loops[loop].has_inner_loops &&
           function_loops_members(&lister->loops, loop).count <= LONGEST_LOOP_SHOWN_WHOLE;
}

static const struct line *line_at(const struct lister *lister, uint64_t address)
{
    uint32_t after = 0;
    for (uint32_t end = lister->line_count; after < end;) {
        uint32_t middle = after + (end - after) / 2;
        if (lister->lines[middle].address <= address)
            after = middle + 1;
        else
            end = middle;
    }
    const struct line *line = after ? &lister->lines[after - 1] : NULL;
    return line && line->line && line->file < lister->target->experiment->source_files->len ? line
                                                                                            : NULL;
}

static const char *format_source(const struct annotation_target *target, const struct line *line)
{
    const struct experiment *experiment = target->experiment;
    g_autofree char *name = g_path_get_basename(source_file_path(experiment, line->file));
    return table_format(target->annotation->instructions, "%s:%u", name, line->line);
}

static int add_rows(const struct lister *lister, GArray *code_lines, struct error *error)
{
    const struct annotation_target *target = lister->target;
    const struct listing *listing = &lister->loops.listing;
    struct table *table = target->annotation->instructions;
    struct assembly_writer *writer = assembly_writer_create(listing, error);
    if (!writer)
        return -1;
    uint32_t expected = NO_INSTRUCTION;
    for (uint32_t i = 0; i < listing->count; i++) {
        const struct instruction_note *note = &lister->instruction_notes[i];
        if (target->loop && !note->is_wanted)
            continue;
        uint64_t address = listing->instructions[i].address;
        const struct line *line = line_at(lister, address);
        if (line)
            g_array_append_vals(code_lines, line, 1);
        uint32_t loop = function_loops_at(&lister->loops, address);
        struct loop_note around =
            loop == NO_LOOP ? (struct loop_note){NO_ROW, 0} : lister->loop_notes[loop];
        *(struct annotated_instruction *)table_add_row(table) = (struct annotated_instruction){
            .address = table_format(table, "0x%" PRIx64, address),
            .text = table_format(table, "%s", assembly_text(writer, i)),
            .source = line ? format_source(target, line) : NULL,
            .loop_id = around.row == NO_ROW ? NAN : (double)around.row,
            .time_s = seconds(note->own_ns),
            .coverage_pct = percent(note->own_ns, target->whole_ns),
            .inclusive_pct = target_inclusive_pct(target, note->inclusive_ns),
            .marks = note->mark ? format_marks(table, note->mark) : NULL,
            .depth = around.depth,
            .is_notable = note->is_notable || is_in_notable_loop(lister, loop),
            .follows_gap = i != expected,
        };
        expected = listing_next(listing, i);
    }
    assembly_writer_destroy(writer);
    return 0;
}

int annotate_instructions(const struct annotation_target *target, uint32_t body, GArray *code_lines,
                          struct error *error)
{
    const struct experiment *experiment = target->experiment;
    const struct body *row = ROW(experiment->bodies, body, body);
    struct lister lister = {.target = target, .line_count = row->line_rows};
    if (row->line_rows && !(lister.lines = experiment_lines(experiment, row, error)))
        return -1;
    const uint8_t *bytes = experiment_code(experiment, row, error);
    if (!bytes)
        return -1;
    struct function_code *code = function_code_decode(bytes, row->code_size);
    if (!code)
        return error_set(error, "the experiment's copy of the code of %s is damaged",
                         experiment_text(experiment, target->function->name));

    function_loops_init(&lister.loops, code);
    lister.instruction_notes = g_new0(struct instruction_note, lister.loops.listing.count);
    lister.loop_notes = g_new0(struct loop_note, lister.loops.forest.loop_count);
    note_loops(&lister, body);
    note_marks(&lister, body);
    for (guint i = 0; i < target->timed->len; i++)
        note_time(&lister, ROW(target->timed, timed_location, i));
    int result = add_rows(&lister, code_lines, error);
    g_free(lister.instruction_notes);
    g_free(lister.loop_notes);
    function_loops_deinit(&lister.loops);
    function_code_destroy(code);
    return result;
}
