#include "base/error.h"

#include <stdio.h>

void error_vappend(struct error *err, const char *format, va_list args)
{
    size_t used = strlen(err->text);
    vsnprintf(err->text + used, sizeof err->text - used, format, args);
}

void error_append(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    error_vappend(err, format, args);
    va_end(args);
}

bool error_set(struct error *err, enum error_kind kind, const char *format, ...)
{
    err->kind = kind;
    err->text[0] = '\0';
    va_list args;
    va_start(args, format);
    error_vappend(err, format, args);
    va_end(args);
    return false;
}

void notice(const char *format, ...)
{
    struct error message = {0};
    va_list args;
    va_start(args, format);
    error_vappend(&message, format, args);
    va_end(args);
    /* Names come from the user's files: they must not steer the terminal. */
    for (char *c = message.text; *c; c++)
        if (((unsigned char)*c < ' ' && *c != '\n') || *c == 0x7f)
            *c = '?';
    fprintf(stderr, "softgpu: %s\n", message.text);
}
