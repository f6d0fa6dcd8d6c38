/* The tables, and the matching of a mnemonic against their rows. */
#include "ir/lane.h"

#include <stdlib.h>

#define OP(id, name, types, modifiers, operands, unit, meaning, traits)                            \
    {name, types, modifiers, operands, UNIT_##unit, meaning, traits},
#define INTERNAL(id, name, unit, meaning, traits)                                                  \
    {name, NULL, NULL, NULL, UNIT_##unit, meaning, traits},
#define REFUSED(...)
const struct op_info op_table[OP_COUNT] = {
#include "ir/ops.def"
};

#define OP(...)
#define INTERNAL(...)
#define REFUSED(names, reason) {names, reason},
static const struct {
    const char *names, *reason;
} refusals[] = {
#include "ir/ops.def"
};

#define MOD(name) #name,
#define NAMED(id, name) name,
static const char *const modifier_names[MOD_COUNT] = {
#include "ir/modifiers.def"
};

#define SPECIAL(id, name, lifetime) {name, lifetime},
const struct special_info special_table[SPECIAL_COUNT] = {
#include "ir/specials.def"
};

enum { MAX_PARTS = 24 };

struct text {
    const char *start;
    size_t length;
};

struct mnemonic {
    struct text name, types[MAX_PARTS], modifiers[MAX_PARTS];
    unsigned type_count, modifier_count;
};

static bool equals(struct text text, const char *other)
{
    return !strncmp(text.start, other, text.length) && !other[text.length];
}

/* Cuts the next word off a string of words. */
static bool next_word(const char **words, struct text *word)
{
    *words += strspn(*words, " ");
    *word = (struct text){*words, strcspn(*words, " ")};
    *words += word->length;
    return word->length;
}

/* m16n8k16 */
static bool read_shape(struct text part, uint16_t shape[3])
{
    char *at = (char *)part.start;
    for (unsigned i = 0; i < 3; i++) {
        unsigned long size = *at == "mnk"[i] ? strtoul(at + 1, &at, 10) : 0;
        if (!size || size > 256)
            return false;
        shape[i] = (uint16_t)size;
    }
    return at == part.start + part.length;
}

static bool offers(struct text choices, struct text part)
{
    const char *end = choices.start + choices.length;
    for (const char *at = choices.start + (*choices.start == '!'); at < end;) {
        struct text choice = {at, strcspn(at, "| ")};
        uint16_t shape[3];
        if ((choice.length == part.length && !memcmp(at, part.start, part.length) &&
             !equals(part, "SHAPE")) ||
            (equals(choice, "SHAPE") && read_shape(part, shape)))
            return true;
        at += choice.length + 1;
    }
    return false;
}

static bool names(const char *choices, struct text name)
{
    return offers((struct text){choices, strlen(choices)}, name);
}

/* Counts what keeps a mnemonic from a row, and describes the first such thing. */
static unsigned mismatches(const struct mnemonic *m, const struct op_info *row, struct error *why)
{
    unsigned count = 0, slot = 0;
    struct text word;
#define MISMATCH(...) (count++ || error_set(why, ERROR_UNSUPPORTED, __VA_ARGS__))
    bool matched[MAX_PARTS] = {0};
    struct text missing = {0};
    for (const char *words = row->modifiers; next_word(&words, &word);) {
        unsigned i = 0;
        while (i < m->modifier_count && (matched[i] || !offers(word, m->modifiers[i])))
            i++;
        if (i < m->modifier_count)
            matched[i] = true;
        else if (*word.start == '!')
            missing = word;
    }
    for (unsigned i = 0; i < m->modifier_count; i++)
        if (!matched[i])
            (void)MISMATCH("the modifier .%.*s is not supported here", (int)m->modifiers[i].length,
                           m->modifiers[i].start);
    for (const char *words = row->types; next_word(&words, &word); slot++) {
        if (slot >= m->type_count)
            (void)MISMATCH("a type is missing");
        else if (!offers(word, m->types[slot]))
            (void)MISMATCH("the type .%.*s is not supported here", (int)m->types[slot].length,
                           m->types[slot].start);
    }
    if (slot < m->type_count)
        (void)MISMATCH("there are too many types");
    if (missing.length)
        (void)MISMATCH("it needs the modifier %.*s", (int)missing.length - 1, missing.start + 1);
#undef MISMATCH
    return count;
}

static void apply_modifier(struct insn *in, struct text part)
{
    uint16_t shape[3];
    if (read_shape(part, shape)) {
        in->m = shape[0];
        in->n = shape[1];
        in->k = shape[2];
    }
    struct text before_colons = {part.start, MIN(part.length, strcspn(part.start, ":"))};
    for (unsigned space = SPACE_GLOBAL; space <= SPACE_PARAM; space++)
        if (!in->space && equals(before_colons, space_name(space)))
            in->space = space;
    if ((equals(part, "row") || equals(part, "col")) && chosen(in, MOD_row, MOD_col) != MOD_COUNT) {
        if (equals(part, "col"))
            set_modifier(in, MOD_second_col);
        return;
    }
    for (unsigned modifier = 0; modifier < MOD_COUNT; modifier++)
        if (equals(part, modifier_names[modifier]))
            set_modifier(in, modifier);
}

static bool split(const char *text, struct mnemonic *m)
{
    *m = (struct mnemonic){.name = {text, strcspn(text, ".")}};
    for (text += m->name.length; *text;) {
        struct text part = {text + 1, strcspn(text + 1, ".")};
        if (m->type_count + m->modifier_count == MAX_PARTS)
            return false;
        if (type_named(part.start, part.length))
            m->types[m->type_count++] = part;
        else
            m->modifiers[m->modifier_count++] = part;
        text = part.start + part.length;
    }
    return true;
}

bool insn_from_mnemonic(struct insn *in, const char *mnemonic, struct error *err)
{
    struct mnemonic m;
    if (!split(mnemonic, &m))
        return error_set(err, ERROR_BAD_PTX, "there are too many modifiers");
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (names(refusals[i].names, m.name))
            return error_set(err, ERROR_UNSUPPORTED, "not supported: %s", refusals[i].reason);

    error_set(err, ERROR_BAD_PTX, "unknown instruction");
    unsigned fewest = UINT32_MAX;
    for (unsigned op = 0; op < OP_COUNT && fewest; op++) {
        if (!op_table[op].types || !names(op_table[op].name, m.name))
            continue;
        struct error why;
        unsigned count = mismatches(&m, &op_table[op], &why);
        if (count && count < fewest)
            *err = why;
        fewest = MIN(fewest, count);
        in->op = op;
    }
    if (fewest)
        return false;
    for (unsigned i = 0; i < m.type_count; i++)
        in->types[i] = type_named(m.types[i].start, m.types[i].length);
    for (unsigned i = 0; i < m.modifier_count; i++)
        apply_modifier(in, m.modifiers[i]);
    enum modifier mode = chosen(in, MOD_rn, MOD_rpi);
    if (mode != MOD_COUNT)
        in->rounding = (enum rounding)(mode - (mode < MOD_rni ? MOD_rn : MOD_rni));
    return true;
}

void insn_append_place(const struct insn *in, struct error *err)
{
    if (!in->source)
        error_append(err, "line %u of %s (build with -lineinfo for the source line)", in->line,
                     in->module->name);
    for (const struct source_line *at = in->source; at; at = at->inlined_at)
        error_append(err, "%s%s:%u", at == in->source ? "" : ", inlined at ", at->file, at->line);
}
