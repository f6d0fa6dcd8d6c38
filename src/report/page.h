/* The files in page/, put here by the build. The last has no name. */
#pragma once

struct page_file {
    const char *name, *text;
};
extern const struct page_file page_files[];
