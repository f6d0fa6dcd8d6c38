/* The page is the files in page/, put together around the report's JSON. */
#include "report/page.h"
#include "report/report.h"

static const char *page_file(const char *name, size_t length)
{
    const struct page_file *file = page_files;
    while (file->name && (strncmp(file->name, name, length) != 0 || file->name[length]))
        file++;
    return file->text;
}

/* In page.html, {{NAME}} stands for that file, or for the data. */
bool report_html(FILE *out, const struct report *report, struct error *err)
{
    const char *next = page_file("page.html", strlen("page.html"));
    for (const char *mark; (mark = strstr(next, "{{")); next = strstr(mark, "}}") + 2) {
        fwrite(next, 1, (size_t)(mark - next), out);
        const char *text = page_file(mark + 2, strcspn(mark + 2, "}"));
        if (text)
            fputs(text, out);
        else if (!report_page_data(out, report, err))
            return false;
    }
    fputs(next, out);
    return true;
}
