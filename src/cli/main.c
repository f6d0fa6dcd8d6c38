/* The softgpu command. */
#include "cli/cli.h"

#include <errno.h>
#include <stdio.h>

int main(int count, char **words)
{
    struct options options;
    struct error err = {0};
    int status = parse_options(count, words, &options);
    if (status < 0)
        status = options.command == COMMAND_COMPARE ? command_compare(&options, &err)
                 : options.command == COMMAND_GPUS  ? command_gpus(&options, &err)
                                                    : command_run(&options, &err);
    if ((fflush(stdout) || ferror(stdout)) && !status) {
        error_set(&err, ERROR_BAD_INPUT, "cannot write standard output: %s", strerror(errno));
        status = STATUS_REFUSED;
    }
    if (err.kind)
        notice("%s", err.text);
    free_options(&options);
    return status;
}
