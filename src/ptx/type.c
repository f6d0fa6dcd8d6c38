#include "ptx/type.h"

#define TYPE_ROW(name, class, ...) {#name, CLASS_##class, __VA_ARGS__},
const struct type_info type_table[TYPE_COUNT] = {{"none", CLASS_BITS, 32, 1, NULL},
                                                 TYPES(TYPE_ROW)};

enum type type_named(const char *name, size_t length)
{
    for (unsigned type = TYPE_NONE + 1; type < TYPE_COUNT; type++)
        if (!strncmp(type_table[type].name, name, length) && !type_table[type].name[length])
            return type;
    return TYPE_NONE;
}

enum type type_of(enum type_class class, unsigned bits)
{
    for (unsigned type = TYPE_NONE + 1; type < TYPE_COUNT; type++)
        if (type_table[type].class == class && type_table[type].bits == bits)
            return type;
    return TYPE_NONE;
}

const char *space_name(enum space space)
{
    static const char *const names[] = {"generic", "global", "const", "shared", "local",
                                        "param",   "reg",    "func",  "label"};
    return names[space];
}
