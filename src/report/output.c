#include "report/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static FILE *open_partial(struct output *output, const struct stat *existing)
{
    if (asprintf(&output->partial, "%s.XXXXXX", output->path) < 0) {
        output->partial = NULL;
        return NULL;
    }
    int descriptor = mkostemp(output->partial, O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    mode_t mask = umask(0);
    umask(mask);
    fchmod(descriptor, existing ? existing->st_mode & 0777 : 0666 & ~mask);
    return fdopen(descriptor, "w");
}

bool output_is_stream(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode) &&
           (!S_ISREG(status.st_mode) || !strncmp(path, "/dev/std", 8) ||
            !strncmp(path, "/dev/fd/", 8));
}

bool output_open(struct output *output, const char *path, struct error *err)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    bool is_stream = output_is_stream(path);
    if (exists && S_ISDIR(status.st_mode))
        return error_set(err, ERROR_BAD_INPUT, "cannot write '%s': it is a folder", path);
    /* Write through a symbolic link, and not over it. */
    *output = (struct output){.path = exists && !is_stream ? realpath(path, NULL) : strdup(path)};
    if (output->path && *path)
        output->file =
            is_stream ? fopen(path, "ae") : open_partial(output, exists ? &status : NULL);
    if (output->file)
        return true;
    error_set(err, ERROR_BAD_INPUT, "cannot write '%s': %s", path, strerror(errno));
    free(output->path);
    free(output->partial);
    return false;
}

bool output_close(struct output *output, bool keep, struct error *err)
{
    bool written = fflush(output->file) == 0 && !ferror(output->file) &&
                   (!output->partial || !keep || fsync(fileno(output->file)) == 0);
    written = fclose(output->file) == 0 && written &&
              (!output->partial || !keep || rename(output->partial, output->path) == 0);
    if (keep && !written)
        error_set(err, ERROR_BAD_INPUT, "cannot write '%s': %s", output->path, strerror(errno));
    if (output->partial && !(keep && written))
        unlink(output->partial);
    free(output->path);
    free(output->partial);
    return keep && written;
}
