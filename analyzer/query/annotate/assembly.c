#include "analyzer/query/annotate/assembly.h"

#include "analyzer/code/symbols/symbol_name.h"
#include "analyzer/query/annotate/sve_text.h"
#include "binary/aarch64_word.h"
#include "binary/x86_64_instruction.h"
#include "common/loaded_library.h"

#include <capstone/capstone.h>

struct assembly_writer {
    const struct listing *listing;
    GString *text;
    ZydisFormatter formatter;
    void *library; /* Capstone */
    csh capstone;  /* 0 unless it is open */
    __typeof__(&cs_disasm) disassemble;
    __typeof__(&cs_free) release;
};

/* Capstone is loaded on demand: relocating its tables would add over a millisecond and a megabyte
 * to every report and every merge. */
struct assembly_writer *assembly_writer_create(const struct listing *listing, struct error *error)
{
    void *library = dlopen("libcapstone.so." G_STRINGIFY(CS_API_MAJOR), RTLD_LAZY);
    if (!library) {
        error_set(error, "showing instructions needs Capstone: %s", dlerror());
        return NULL;
    }
    struct assembly_writer *writer = g_new0(struct assembly_writer, 1);
    writer->listing = listing;
    writer->text = g_string_new("");
    writer->library = library;
    writer->disassemble = FROM_LIBRARY(library, cs_disasm);
    writer->release = FROM_LIBRARY(library, cs_free);
    if (listing->code->arch == ARCH_AARCH64) {
        FROM_LIBRARY(library, cs_open)(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &writer->capstone);
        return writer;
    }
    FROM_LIBRARY(library, cs_open)(CS_ARCH_X86, CS_MODE_64, &writer->capstone);
    FROM_LIBRARY(library, cs_option)(writer->capstone, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    ZydisFormatter *formatter = &writer->formatter;
    ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, 0);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_DISP_PADDING, 0);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_IMM_PADDING, 0);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, true);
    return writer;
}

void assembly_writer_destroy(struct assembly_writer *writer)
{
    if (writer->capstone)
        FROM_LIBRARY(writer->library, cs_close)(&writer->capstone);
    g_string_free(writer->text, true);
    g_free(writer);
}

static bool write_with_capstone(struct assembly_writer *writer,
                                const struct instruction *instruction, const uint8_t *bytes)
{
    cs_insn *decoded = NULL;
    if (!writer->disassemble(writer->capstone, bytes, instruction->size, instruction->address, 1,
                             &decoded))
        return false;
    bool is_whole = decoded->size == instruction->size;
    g_string_printf(writer->text, "%s%s%s", decoded->mnemonic, *decoded->op_str ? " " : "",
                    decoded->op_str);
    writer->release(decoded, 1);
    return is_whole;
}

/* Capstone has the familiar spellings, but lacks newer instructions and misreads some of AVX-512.
 */
static void write_x86_64(struct assembly_writer *writer, const struct instruction *instruction,
                         const uint8_t *bytes)
{
    struct x86_64_instruction decoded;
    if (!x86_64_decode(bytes, instruction->size, X86_64_ATTRIBUTES, &decoded) ||
        !x86_64_decode_operands(&decoded)) {
        g_string_printf(writer->text, ".byte 0x%02x", bytes[0]);
        return;
    }
    if (decoded.info.encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX &&
        write_with_capstone(writer, instruction, bytes))
        return;
    char text[256] = "";
    ZydisFormatterFormatInstruction(&writer->formatter, &decoded.info, decoded.operands,
                                    decoded.info.operand_count_visible, text, sizeof text,
                                    instruction->address, NULL);
    g_string_assign(writer->text, text);
}

/* A rare SVE instruction gets a comment that gives its kind. */
static const char *describe_word(uint32_t word, struct work work)
{
    static const char *const kinds[] = {
        [WORK_OTHER] = " // SVE",
        [WORK_COPY] = " // SVE",
        [WORK_ACCESS] = " // SVE load",
        [WORK_GATHER] = " // SVE gather",
        [WORK_ARITHMETIC] = " // SVE floating-point arithmetic",
        [WORK_FUSED_MULTIPLY_ADD] = " // SVE fused multiply-add",
        [WORK_DIVISION] = " // SVE division",
        [WORK_SQUARE_ROOT] = " // SVE square root",
    };
    if (word_field(word, 25, 4) != 2)
        return "";
    if (word_field(word, 29, 3) == 5)
        return kinds[WORK_ACCESS];
    return word_field(word, 29, 3) == 7 ? " // SVE store" : kinds[work.kind];
}

static void write_aarch64(struct assembly_writer *writer, uint32_t index, const uint8_t *bytes)
{
    const struct instruction *instruction = &writer->listing->instructions[index];
    uint32_t word = word_read(bytes, instruction->size);
    if (write_with_capstone(writer, instruction, bytes) || sve_text(word, writer->text))
        return;
    g_string_printf(writer->text, ".inst 0x%08x%s", word,
                    describe_word(word, listing_work(writer->listing, index)));
}

const char *assembly_text(struct assembly_writer *writer, uint32_t index)
{
    const struct listing *listing = writer->listing;
    const struct instruction *instruction = &listing->instructions[index];
    if (listing->code->arch == ARCH_AARCH64)
        write_aarch64(writer, index, listing_bytes(listing, index));
    else
        write_x86_64(writer, instruction, listing_bytes(listing, index));

    const struct callee *callee = function_code_callee(listing->code, instruction->target);
    if (callee && callee->symbol) {
        g_autofree char *name = symbol_display_name(callee->symbol, NAME_SHORT);
        g_string_append_printf(writer->text, " <%s>", name);
    }
    return writer->text->str;
}
