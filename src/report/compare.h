/* Two saved profiles side by side. */
#pragma once

#include "report/saved.h"

void compare_print(FILE *out, const struct saved *before, const struct saved *after);

/* Names each kernel that is more than `percent` slower, and the whole program if it is, and returns
 * how many that makes. Both profiles must have times. */
unsigned compare_slow_downs(FILE *out, const struct saved *before, const struct saved *after,
                            double percent);
