/* The device's printf. The host's C library formats each conversion, as it does for the driver;
 * it is only ever given specifications that we have rebuilt, so %n and the like stay text. */
#include "gpu/access.h"
#include "gpu/services.h"

#include <stdlib.h>

enum { MAX_ARGUMENTS = 32, LONGEST_STRING = 1 << 20, WIDEST_FIELD = 1 << 16 };

struct printer {
    struct warp *warp;
    const struct op *op;
    unsigned lane;
    uint64_t start, offset; /* of the arguments, and of the next among them */
    int count;
    FILE *out;
};

char *read_string(struct warp *w, const struct op *op, unsigned lane, uint64_t address,
                  size_t limit)
{
    char *text = NULL, c = 0;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) {
        warp_fault(w, op, lane, ERROR_NO_MEMORY, "the host is out of memory");
        return NULL;
    }
    for (size_t i = 0; i < limit && access_read(w, op, lane, address + i, &c, 1) && c; i++)
        fputc(c, stream);
    fclose(stream);
    if (w->status != WARP_FAULTED)
        return text;
    free(text);
    return NULL;
}

static uint64_t next_argument(struct printer *p, size_t size)
{
    uint64_t bits = 0;
    p->offset = round_up(p->offset, size);
    if (p->start)
        access_read(p->warp, p->op, p->lane, p->start + p->offset, &bits, size);
    p->offset += size;
    p->count++;
    return bits;
}

/* A width or precision: digits, or * for the next argument. */
static int read_size(struct printer *p, const char **at)
{
    long size = 0;
    if (**at == '*') {
        ++*at;
        size = (int32_t)next_argument(p, 4);
    } else if (**at >= '0' && **at <= '9') {
        size = strtol(*at, (char **)at, 10);
    }
    return (int)CLAMP(size, -WIDEST_FIELD, WIDEST_FIELD);
}

static void print_string(struct printer *p, const char *spec, int width, int precision)
{
    uint64_t address = next_argument(p, 8);
    char *text = address ? read_string(p->warp, p->op, p->lane, address,
                                       precision < 0 ? LONGEST_STRING : (size_t)precision)
                         : NULL;
    if (text || !address)
        fprintf(p->out, spec, width, precision, text ? text : "(null)");
    free(text);
}

/* Prints the conversion that starts at a '%', and returns what follows it. */
static const char *print_conversion(struct printer *p, const char *start)
{
    const char *flags = start + 1, *at = flags + strspn(flags, "-+ #0");
    int flag_count = (int)MIN(at - flags, 8), width = read_size(p, &at), precision = -1;
    if (*at == '.') {
        at++;
        precision = *at == '*' ? -1 : read_size(p, &at); /* the driver prints %.*f as it is */
    }
    const char *length = at;
    at += strspn(at, "hlz");
    char letter = *at, spec[24];
    bool is_long = *length == 'l' || *length == 'z',
         is_integer = letter && strchr("diouxX", letter);
    const char *modifier = !is_integer        ? ""
                           : is_long          ? "ll"
                           : *length != 'h'   ? ""
                           : length[1] == 'h' ? "hh"
                                              : "h";
    snprintf(spec, sizeof spec, "%%%.*s*.*%s%c", flag_count, flags, modifier, letter);
    if (!letter || !strchr("diouxXcpsaAeEfFgG", letter)) {
        fwrite(start, 1, letter == '%' ? 1 : (size_t)(at - start) + (letter != 0), p->out);
    } else if (letter == 's') {
        print_string(p, spec, width, precision);
    } else if (letter == 'p' || (is_integer && is_long)) {
        fprintf(p->out, spec, width, precision, next_argument(p, 8));
    } else if (is_integer || letter == 'c') {
        fprintf(p->out, spec, width, precision, (int)next_argument(p, 4));
    } else {
        fprintf(p->out, spec, width, precision, double_of(next_argument(p, 8)));
    }
    return at + (letter != 0);
}

int format_printf(struct warp *w, const struct op *op, unsigned lane, uint64_t format,
                  uint64_t arguments, FILE *out)
{
    struct printer p = {w, op, lane, arguments, .out = out};
    char *text = read_string(w, op, lane, format, LONGEST_STRING);
    for (const char *at = text; at && *at && w->status != WARP_FAULTED;) {
        if (*at == '%' && (p.count < MAX_ARGUMENTS || at[1] == '%'))
            at = print_conversion(&p, at);
        else
            fputc(*at++, out);
    }
    free(text);
    return w->status == WARP_FAULTED ? -1 : p.count;
}
