#include "collector/python/interpreter.h"

#include "binary/function_code.h"

#include <string.h>

#define EVALUATOR "_PyEval_EvalFrameDefault"

/* From 3.13 an interpreter publishes most offsets, which may then differ between its releases. */
static const struct python_layout {
    unsigned version;
    struct {
        uint32_t offset;
        uint32_t published_at; /* within the runtime's structure, or 0 */
    } fields[PY_FIELD_COUNT];
} layouts[] = {
#include "collector/python/layouts.inc"
};

/* Returns 0 unless the file exports the symbol. Even a stripped interpreter exports its API. */
static uint64_t exported(const struct elf_file *file, const char *name)
{
    const struct elf_section *table = elf_file_section_named(file, ".dynsym");
    const struct elf_section *names = table ? elf_file_section_at(file, table->link) : NULL;
    for (size_t i = 0; names && table->bytes && i < table->size / sizeof(Elf64_Sym); i++) {
        Elf64_Sym symbol;
        memcpy(&symbol, table->bytes + i * sizeof symbol, sizeof symbol);
        if (symbol.st_shndx != SHN_UNDEF &&
            g_str_equal(elf_section_string(names, symbol.st_name), name))
            return symbol.st_value;
    }
    return 0;
}

static uint64_t initial_word(const struct elf_file *file, uint64_t address)
{
    uint64_t word = 0;
    size_t size = 0;
    const uint8_t *bytes = elf_file_bytes(file, address, &size);
    if (bytes && size >= sizeof word)
        memcpy(&word, bytes, sizeof word);
    return word;
}

static unsigned find_version(const struct elf_file *file)
{
    /* A build without the lock has other object headers. */
    if (exported(file, "_Py_DecRefShared"))
        return 0;
    uint64_t constant = exported(file, "Py_Version");
    if (constant) {
        uint64_t version = initial_word(file, constant);
        return version >> 24 == 3 ? version >> 16 & 0xff : 0;
    }
    /* Older ones show their version by the functions that it introduced. */
    return exported(file, "Py_NewRef") ? 10 : exported(file, "PyFrame_GetBack") ? 9 : 0;
}

static void find_offsets(struct interpreter *interpreter, const struct elf_file *file)
{
    unsigned version = find_version(file);
    for (const struct python_layout *layout = layouts; layout < layouts + G_N_ELEMENTS(layouts);
         layout++) {
        if (layout->version != version)
            continue;
        interpreter->version = version;
        for (int field = 0; field < PY_FIELD_COUNT; field++) {
            uint32_t place = layout->fields[field].published_at;
            interpreter->offsets[field] =
                place ? (uint32_t)initial_word(file, interpreter->runtime + place)
                      : layout->fields[field].offset;
        }
    }
}

static void add_pieces(GArray *pieces, struct code_reader *reader, uint64_t entry)
{
    struct function_code *code = entry ? code_reader_capture(reader, entry) : NULL;
    for (guint i = 0; code && i < code->fragments->len; i++) {
        const struct code_fragment *piece =
            &g_array_index(code->fragments, struct code_fragment, i);
        struct elf_span span = {piece->address, piece->size};
        g_array_append_val(pieces, span);
    }
    g_clear_pointer(&code, function_code_destroy);
}

void interpreter_read_functions(struct interpreter *interpreter, const struct elf_file *file)
{
    if (interpreter->has_functions)
        return;
    interpreter->has_functions = true;
    struct function_index *functions = function_index_create(file);
    struct code_reader *reader = code_reader_create(functions);
    add_pieces(interpreter->evaluator, reader, exported(file, EVALUATOR));
    add_pieces(interpreter->importer, reader, exported(file, "PyImport_ImportModuleLevelObject"));
    code_reader_destroy(reader);
    function_index_destroy(functions);
}

struct interpreter *interpreter_find(const struct elf_file *file)
{
    if (!exported(file, "Py_IsInitialized"))
        return NULL;
    struct interpreter *interpreter = g_new(struct interpreter, 1);
    *interpreter = (struct interpreter){
        .runtime = exported(file, "_PyRuntime"),
        .code_type = exported(file, "PyCode_Type"),
        .evaluator = g_array_new(FALSE, FALSE, sizeof(struct elf_span)),
        .importer = g_array_new(FALSE, FALSE, sizeof(struct elf_span)),
    };
    if (exported(file, EVALUATOR) && interpreter->runtime && interpreter->code_type)
        find_offsets(interpreter, file);
    return interpreter;
}

void interpreter_destroy(struct interpreter *interpreter)
{
    g_array_unref(interpreter->evaluator);
    g_array_unref(interpreter->importer);
    g_free(interpreter);
}

static bool pieces_hold(const GArray *pieces, uint64_t address)
{
    for (guint i = 0; i < pieces->len; i++) {
        const struct elf_span *piece = &g_array_index(pieces, struct elf_span, i);
        if (address - piece->address < piece->size)
            return true;
    }
    return false;
}

bool interpreter_is_evaluator(const struct interpreter *interpreter, uint64_t address)
{
    return pieces_hold(interpreter->evaluator, address);
}

bool interpreter_is_importer(const struct interpreter *interpreter, uint64_t address)
{
    return pieces_hold(interpreter->importer, address);
}
