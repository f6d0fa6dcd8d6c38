#include "cli/cli.h"
#include "gpu/device.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "usage: softgpu run     [OPTION...] PROGRAM [ARG...]\n"
    "       softgpu profile [OPTION...] PROGRAM [ARG...]\n"
    "\n"
    "Runs a CUDA program on a GPU in software. profile also counts what each kernel does, unit by\n"
    "unit, and reports on standard error.\n"
    "\n"
    "  --gpu NAME|FILE  the GPU to be: h100 (the default), or a description file\n"
    "  --threads N      host threads for kernels (default: one for each processor; profile uses "
    "one)\n"
    "  --json FILE      profile: also write every launch as JSON\n"
    "  --cold           profile: start each launch with empty caches (no count depends on it)\n"
    "  --help, --version\n"
    "\n"
    "The exit status is the program's. If that is 0 but softgpu had to refuse something, it is "
    "125.\n";

PRINTF_LIKE(1, 2) static int complain(const char *format, ...)
{
    struct error message = {0};
    va_list args;
    va_start(args, format);
    error_vappend(&message, format, args);
    va_end(args);
    notice("%s\nTry 'softgpu --help'.", message.text);
    return STATUS_USAGE;
}

static int print_and_exit(const char *text)
{
    fputs(text, stdout);
    return 0;
}

static bool is_thread_count(const char *text)
{
    char *rest;
    long count = strtol(text, &rest, 10);
    return rest != text && !*rest && count >= 1 && count <= MAX_THREADS;
}

static int parse_flags(int count, char **words, struct options *options)
{
    static const struct option known[] = {
        {"gpu", required_argument, NULL, 'g'},  {"threads", required_argument, NULL, 't'},
        {"json", required_argument, NULL, 'j'}, {"cold", no_argument, NULL, 'c'},
        {"help", no_argument, NULL, 'h'},       {0},
    };
    opterr = 0;
    for (int flag, at = 1; (flag = getopt_long(count, words, "+:h", known, NULL)) != -1;
         at = optind) {
        if (flag == 'h')
            return print_and_exit(usage);
        if (flag == ':' || flag == '?')
            return complain(flag == ':' ? "%s needs a value" : "there is no option %s", words[at]);
        if ((flag == 'j' || flag == 'c') && strcmp(options->tool, "profile") != 0)
            return complain("%s goes with 'softgpu profile'", words[at]);
        if (flag == 't' && !is_thread_count(optarg))
            return complain("--threads takes a number from 1 to %d, not '%s'", MAX_THREADS, optarg);
        if (flag != 'c')
            *(flag == 'g'   ? &options->gpu
              : flag == 't' ? &options->threads
                            : &options->json) = optarg;
    }
    options->program = words + optind;
    return optind < count ? -1 : complain("name the program to %s", options->tool);
}

int parse_options(int count, char **words, struct options *options)
{
    if (count < 2) {
        fputs(usage, stderr);
        return STATUS_USAGE;
    }
    *options = (struct options){.tool = words[1], .gpu = DEFAULT_GPU};
    if (!strcmp(words[1], "--help") || !strcmp(words[1], "-h") || !strcmp(words[1], "help"))
        return print_and_exit(usage);
    if (!strcmp(words[1], "--version"))
        return print_and_exit("softgpu " SOFTGPU_VERSION "\n");
    if (strcmp(words[1], "run") != 0 && strcmp(words[1], "profile") != 0)
        return complain("there is no command '%s'; there are run and profile", words[1]);
    return parse_flags(count - 1, words + 1, options);
}
