/* Recognises a CPython interpreter in a file, and knows where its structures keep what we read. */
#pragma once

#include "binary/functions.h"

#include <glib.h>

/* PY_X_Y is the offset of Y within the structure X. tools/python-offsets names the members. */
enum python_field {
    PY_RUNTIME_INTERPRETERS,
    PY_INTERPRETER_NEXT,
    PY_INTERPRETER_THREADS,
    PY_THREAD_NEXT,
    PY_THREAD_ID,
    PY_THREAD_FRAME, /* in 3.11 and 3.12 it leads to a "cframe", which has the frame */
    PY_CFRAME_FRAME,
    PY_FRAME_CALLER,
    PY_FRAME_CODE,
    PY_FRAME_INSTRUCTION, /* an index up to 3.10, and then a pointer */
    PY_FRAME_ENTRY,       /* a flag in 3.11, and then the frame's owner */
    PY_CODE_NAME,
    PY_CODE_FILE,
    PY_CODE_FIRST_LINE,
    PY_CODE_LINES,
    PY_CODE_INSTRUCTIONS, /* a pointer to bytes up to 3.10, and then the instructions themselves */
    PY_OBJECT_TYPE,
    PY_OBJECT_SIZE,
    PY_BYTES_DATA,
    PY_STRING_LENGTH,
    PY_STRING_STATE,
    PY_STRING_ASCII_DATA,
    PY_STRING_WIDE_DATA,
    PY_FIELD_COUNT,
};

/* Addresses are ELF addresses. */
struct interpreter {
    unsigned version; /* 11 for Python 3.11; 0 for one whose structures we do not know */
    uint32_t offsets[PY_FIELD_COUNT];
    uint64_t runtime, code_type;

    /* Of struct elf_span: the pieces of the functions that run bytecode and `import`. */
    GArray *evaluator, *importer;
    bool has_functions;
};

/* Returns NULL if the file holds no interpreter. */
struct interpreter *interpreter_find(const struct elf_file *file);
void interpreter_destroy(struct interpreter *interpreter);

/* Call this before the two below. It takes milliseconds the first time, which a program that links
 * Python and never runs it is spared. */
void interpreter_read_functions(struct interpreter *interpreter, const struct elf_file *file);

bool interpreter_is_evaluator(const struct interpreter *interpreter, uint64_t address);
bool interpreter_is_importer(const struct interpreter *interpreter, uint64_t address);
