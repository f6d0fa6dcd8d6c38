/* A line on the terminal that says how far a long launch has come. */
#pragma once

/* Cheap to call often. The first call after progress_clear starts the launch's clock. Nothing is
 * drawn in its first second, or unless standard error is a terminal. */
void progress_show(const char *kernel, double share_done);

/* Call when the launch ends, and before anything else is printed. */
void progress_clear(void);
