#include "profile/progress.h"

#include "base/host.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { QUIET_NANOSECONDS = 1000000000, REDRAW_NANOSECONDS = 250000000, WIDEST = 120 };

#define ERASE_LINE "\r\033[K"

static _Atomic uint64_t next_draw; /* 0 between launches */
static atomic_bool is_drawn;

/* 0 if there is no terminal that we may draw on. A background job leaves it to the foreground. */
static unsigned terminal_width(void)
{
    struct winsize size;
    const char *kind = getenv("TERM");
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) || (kind && !strcmp(kind, "dumb")))
        return 0;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp())
        return 0;
    return size.ws_col ? MIN(size.ws_col, WIDEST) : 80;
}

/* The size is the terminal's width: a line that wrapped could not be erased. */
static void draw(const char *kernel, double share_done, unsigned width)
{
    char line[WIDEST];
    snprintf(line, width, "softgpu: profiling, %2d%% of %s",
             share_done > 0 ? (int)(100 * MIN(share_done, 1)) : 0, kernel);
    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ' || (unsigned char)*c > '~')
            *c = '?';
    is_drawn = true;
    dprintf(STDERR_FILENO, ERASE_LINE "%s", line);
}

void progress_show(const char *kernel, double share_done)
{
    uint64_t now = host_nanoseconds(), due = next_draw;
    if (now < due)
        return;
    next_draw = now + (due ? REDRAW_NANOSECONDS : QUIET_NANOSECONDS);
    unsigned width = due ? terminal_width() : 0;
    if (width)
        draw(kernel, share_done, width);
}

void progress_clear(void)
{
    next_draw = 0;
    if (atomic_exchange(&is_drawn, false))
        dprintf(STDERR_FILENO, ERASE_LINE);
}
