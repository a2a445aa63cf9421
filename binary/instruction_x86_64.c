/* x86-64 instructions, through Zydis. */
#include "binary/instruction.h"

#include "binary/operation_x86_64.h"
#include "binary/x86_64_heads.h"

#include <string.h>

enum {
    OPCODE_TWO_BYTES = 0x0f,
    OPCODE_LONG_BRANCH = 0x80, /* second byte; the low four bits are the condition */
    OPCODE_CALL = 0xe8,
    OPCODE_JUMP = 0xe9,
    OPCODE_INDIRECT = 0xff,
    MODRM_SLOT_CALL = 0x15,
    MODRM_SLOT_JUMP = 0x25,
    MODRM_REGISTER_JUMP = 0xe0, /* the low three bits are the register */
    MODRM_INDEXED_JUMP = 0x24,  /* the high two bits are the size of the displacement */
    SIB_SCALE_8 = 0xc0,
    OPCODE_RETURN = 0xc3,
    OPCODE_MOVE_IMMEDIATE = 0xb8, /* the low three bits are the register */

    /* Sizes without prefixes, which do not change where an instruction ends. */
    SHORTEST_CALL = 2,
    DIRECT_CALL_SIZE = 5,
    SLOT_CALL_SIZE = 6,
    LONGEST_CALL = 7,
};

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
    bool is_direct = decoded->raw.imm[0].is_relative;
    bool has_slot = decoded->raw.modrm.mod == 0 && decoded->raw.modrm.rm == 5;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        if (is_direct)
            return FLOW_CALL;
        return has_slot ? FLOW_SLOT_CALL : FLOW_INDIRECT_CALL;
    case ZYDIS_MNEMONIC_JMP:
        if (is_direct)
            return FLOW_JUMP;
        return has_slot ? FLOW_SLOT_JUMP : FLOW_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_RET:
        return FLOW_RETURN;
    case ZYDIS_MNEMONIC_NOP:
        return FLOW_PADDING;
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
        return FLOW_STOP;
    default:
        return is_direct ? FLOW_BRANCH : FLOW_NEXT;
    }
}

/* The opcode of a 3DNow! instruction comes last, so all of it is head. */
static struct x86_64_head head_of(const ZydisDecodedInstruction *decoded)
{
    unsigned constant_bits =
        decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW
            ? 0
            : decoded->raw.disp.size + decoded->raw.imm[0].size + decoded->raw.imm[1].size;
    return (struct x86_64_head){decoded->length - constant_bits / 8, decoded->length,
                                flow_of(decoded)};
}

/* A target is given by the one signed constant that follows the head. */
static struct instruction instruction_of(struct x86_64_head head, const uint8_t *bytes,
                                         uint64_t address)
{
    struct instruction instruction = {
        .address = address, .size = head.instruction_size, .flow = head.flow};
    if (!flow_is_direct_jump(head.flow) && head.flow != FLOW_CALL && head.flow != FLOW_SLOT_CALL &&
        head.flow != FLOW_SLOT_JUMP)
        return instruction;
    uint64_t distance = bytes[instruction.size - 1] > INT8_MAX ? UINT64_MAX : 0;
    for (unsigned at = instruction.size; at-- > head.size;)
        distance = distance << 8 | bytes[at];
    instruction.target = address + instruction.size + distance;
    return instruction;
}

static struct instruction invalid_byte(uint64_t address)
{
    return (struct instruction){.address = address, .size = 1, .flow = FLOW_STOP};
}

static struct instruction decode(const uint8_t *bytes, size_t size, uint64_t address)
{
    struct x86_64_head head;
    if (!x86_64_heads_find(bytes, size, &head)) {
        struct x86_64_instruction decoded;
        if (!x86_64_decode(bytes, size, X86_64_ENCODING, &decoded))
            return invalid_byte(address);
        head = head_of(&decoded.info);
        x86_64_heads_add(bytes, head);
    }
    return instruction_of(head, bytes, address);
}

static struct decoded_instruction decode_fully(const uint8_t *bytes, size_t size, uint64_t address)
{
    struct x86_64_instruction decoded;
    if (!x86_64_decode(bytes, size, X86_64_ATTRIBUTES, &decoded))
        return (struct decoded_instruction){invalid_byte(address), OPERATION_EMPTY};
    return (struct decoded_instruction){instruction_of(head_of(&decoded.info), bytes, address),
                                        x86_64_operation(&decoded, address)};
}

/* Mnemonics are regular: an optional "v", the operation, then "s" or "p" and the precision. */
static enum work_kind operation_kind(const char *name)
{
    static const struct {
        const char *stem;
        enum work_kind kind;
    } stems[] = {
        {"add", WORK_ARITHMETIC},
        {"sub", WORK_ARITHMETIC},
        {"mul", WORK_ARITHMETIC},
        {"min", WORK_ARITHMETIC},
        {"max", WORK_ARITHMETIC},
        {"hadd", WORK_ARITHMETIC},
        {"hsub", WORK_ARITHMETIC},
        {"dp", WORK_ARITHMETIC},
        {"rcp", WORK_ARITHMETIC},
        {"rsqrt", WORK_ARITHMETIC},
        {"div", WORK_DIVISION},
        {"sqrt", WORK_SQUARE_ROOT},
        {"fmadd", WORK_FUSED_MULTIPLY_ADD},
        {"fmsub", WORK_FUSED_MULTIPLY_ADD},
        {"fnmadd", WORK_FUSED_MULTIPLY_ADD},
        {"fnmsub", WORK_FUSED_MULTIPLY_ADD},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(stems); i++)
        if (name[0] == stems[i].stem[0] && g_str_has_prefix(name, stems[i].stem))
            return stems[i].kind;
    return WORK_OTHER;
}

/* Whether it accesses memory through a register other than the stack or instruction pointer. */
static bool accesses_data(const ZydisDecodedInstruction *decoded)
{
    if (!(decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM) || decoded->raw.modrm.mod == 3 ||
        (decoded->attributes & ZYDIS_ATTRIB_IS_RELATIVE))
        return false;
    bool is_rsp_or_r12 = (decoded->attributes & ZYDIS_ATTRIB_HAS_SIB) &&
                         decoded->raw.sib.base == 4 && decoded->raw.sib.index == 4;
    return !is_rsp_or_r12 || decoded->raw.rex.B || decoded->raw.rex.X;
}

struct work x86_64_work(const ZydisDecodedInstruction *decoded)
{
    if (decoded->meta.category == ZYDIS_CATEGORY_DATAXFER)
        return (struct work){.kind = accesses_data(decoded) ? WORK_ACCESS : WORK_COPY};

    const char *name = ZydisMnemonicGetString(decoded->mnemonic);
    if (decoded->meta.category == ZYDIS_CATEGORY_X87_ALU)
        return (struct work){.kind = operation_kind(name + (name[1] == 'i' ? 2 : 1))};
    if (strstr(name, "gather") && !strstr(name, "gatherpf"))
        return (struct work){.kind = WORK_GATHER};

    const char *suffix = name + strlen(name) - 2;
    if (!strchr("sp", suffix[0]) || !strchr("sdh", suffix[1]))
        return (struct work){.kind = WORK_OTHER};
    struct work work = {.kind = operation_kind(name + (name[0] == 'v'))};
    if (work.kind != WORK_OTHER && suffix[0] == 'p')
        work.vector_bits = MAX(decoded->avx.vector_length, 128);
    return work;
}

static struct work classify(const uint8_t *bytes, size_t size)
{
    struct x86_64_instruction decoded;
    if (!x86_64_decode(bytes, size, X86_64_ATTRIBUTES, &decoded))
        return (struct work){.kind = WORK_OTHER};
    return x86_64_work(&decoded.info);
}

/* The signed 32-bit constant at the end of an instruction. */
static uint64_t final_constant(const uint8_t *end)
{
    int32_t constant;
    memcpy(&constant, end - sizeof constant, sizeof constant);
    return (uint64_t)(int64_t)constant;
}

/* Code cannot be decoded backwards with certainty, so the commonest forms are tried first. */
static bool ends_with_call(const uint8_t *bytes, size_t size, uint64_t address,
                           struct instruction *call)
{
    const uint8_t *end = bytes + size;
    uint64_t end_address = address + size;
    bool has_slot = size >= SLOT_CALL_SIZE && end[-SLOT_CALL_SIZE] == OPCODE_INDIRECT &&
                    end[1 - SLOT_CALL_SIZE] == MODRM_SLOT_CALL;
    if (has_slot || (size >= DIRECT_CALL_SIZE && end[-DIRECT_CALL_SIZE] == OPCODE_CALL)) {
        uint32_t length = has_slot ? SLOT_CALL_SIZE : DIRECT_CALL_SIZE;
        *call = (struct instruction){end_address - length, end_address + final_constant(end),
                                     length, has_slot ? FLOW_SLOT_CALL : FLOW_CALL};
        return true;
    }
    for (size_t length = SHORTEST_CALL; length <= MIN(size, LONGEST_CALL); length++) {
        if (*(end - length) != OPCODE_INDIRECT)
            continue;
        *call = decode(end - length, length, end_address - length);
        if (flow_is_call(call->flow) && call->size == length)
            return true;
    }
    return false;
}

/* The flow of the instruction that these bytes would start, or FLOW_NEXT if skim does not visit
 * that kind. */
static enum flow skimmed_flow(const uint8_t *bytes, size_t available, uint32_t *size)
{
    *size = 6;
    if (bytes[0] == OPCODE_TWO_BYTES)
        return FLOW_BRANCH;
    if (bytes[0] != OPCODE_INDIRECT) {
        *size = 5;
        return bytes[0] == OPCODE_CALL ? FLOW_CALL : FLOW_JUMP;
    }
    if (bytes[1] == MODRM_SLOT_CALL)
        return FLOW_SLOT_CALL;
    if (bytes[1] == MODRM_SLOT_JUMP)
        return FLOW_SLOT_JUMP;
    *size = 2;
    bool may_use_table =
        bytes[1] >= MODRM_REGISTER_JUMP || (available > 2 && bytes[2] >= SIB_SCALE_8);
    return may_use_table ? FLOW_INDIRECT_JUMP : FLOW_NEXT;
}

/* Bytes in a constant often look like an indirect jump, and each one that is reported has its whole
 * function decoded. Decoding that starts at any byte is in step after a few instructions. */
static bool lies_in_indirect_jump(const uint8_t *bytes, size_t size, size_t at)
{
    enum {
        RUN_UP_BYTES = 160
    };
    for (size_t start = at - MIN(at, RUN_UP_BYTES);;) {
        struct instruction next = decode(bytes + start, size - start, 0);
        start += next.size;
        if (start > at)
            return next.flow == FLOW_INDIRECT_JUMP;
    }
}

static void skim(const uint8_t *bytes, size_t size, uint64_t address, instruction_visitor *visit,
                 void *data)
{
    /* Two bytes are tested at once: a branch on the first alone is too often mispredicted. */
    static const uint8_t first[256] = {
        [OPCODE_CALL] = 1, [OPCODE_JUMP] = 1, [OPCODE_TWO_BYTES] = 2, [OPCODE_INDIRECT] = 4};
    static const uint8_t second[256] = {
        [OPCODE_LONG_BRANCH... OPCODE_LONG_BRANCH + 15] = 2,
        [MODRM_REGISTER_JUMP... MODRM_REGISTER_JUMP + 7] = 4,
        [MODRM_SLOT_CALL] = 4,
        [MODRM_SLOT_JUMP] = 4,
        [MODRM_INDEXED_JUMP] = 4,
        [MODRM_INDEXED_JUMP | 0x40] = 4,
        [MODRM_INDEXED_JUMP | 0x80] = 4,
    };
    for (size_t at = 0; at + 1 < size; at++) {
        if (!(first[bytes[at]] & (second[bytes[at + 1]] | 1)))
            continue;
        struct instruction found = {.address = address + at};
        found.flow = skimmed_flow(bytes + at, size - at, &found.size);
        if (found.flow == FLOW_NEXT || found.size > size - at ||
            (found.flow == FLOW_INDIRECT_JUMP && !lies_in_indirect_jump(bytes, size, at)))
            continue;
        if (found.flow != FLOW_INDIRECT_JUMP)
            found.target = found.address + found.size + final_constant(bytes + at + found.size);
        visit(&found, data);
    }
}

/* Looks at every byte for `lea OFFSET(%rip), REGISTER` and `mov $ADDRESS, REGISTER`. */
static void skim_addresses(const uint8_t *bytes, size_t size, uint64_t address, GArray *addresses)
{
    enum {
        LEA_SIZE = 7,
        MOVE_SIZE = 5
    };
    for (size_t at = 0; at + MOVE_SIZE <= size; at++) {
        const uint8_t *start = bytes + at;
        uint64_t found;
        if (at + LEA_SIZE <= size && (start[0] & 0xfb) == 0x48 && start[1] == 0x8d &&
            (start[2] & 0xc7) == 0x05)
            found = address + at + LEA_SIZE + final_constant(start + LEA_SIZE);
        else if ((start[0] & 0xf8) == OPCODE_MOVE_IMMEDIATE)
            found = (uint32_t)final_constant(start + MOVE_SIZE);
        else
            continue;
        g_array_append_val(addresses, found);
    }
}

/* Looks for `ret` after `pop`, `leave` or `add $N, %rsp`. */
static bool has_epilogue(const uint8_t *bytes, size_t size)
{
    const uint8_t *end = bytes + size;
    for (const uint8_t *at = bytes; (at = memchr(at, OPCODE_RETURN, (size_t)(end - at))); at++)
        if (at - bytes >= 4 &&
            ((at[-1] & 0xf8) == 0x58 || at[-1] == 0xc9 || memcmp(at - 4, "\x48\x83\xc4", 3) == 0))
            return true;
    return false;
}

const struct decoder x86_64_decoder = {
    .decode = decode,
    .decode_fully = decode_fully,
    .classify = classify,
    .ends_with_call = ends_with_call,
    .has_epilogue = has_epilogue,
    .skim = skim,
    .skim_addresses = skim_addresses,
};
