/* How the softgpu command and the processes that it starts talk: settings go down in the
 * environment, and results come back as files in one private folder. */
#pragma once

#define SESSION_FOLDER "SOFTGPU_SESSION"
#define SESSION_GPU "SOFTGPU_GPU"
#define SESSION_THREADS "SOFTGPU_THREADS"
#define SESSION_SIMD "SOFTGPU_SIMD"
#define SESSION_TOOL "SOFTGPU_TOOL" /* run or profile */

/* In the folder. */
#define SESSION_REFUSED "refused"   /* exists if any process was refused something */
#define SESSION_LAUNCHES "launches" /* see profile/record.h */
#define SESSION_LIBRARIES "lib"     /* a link to our libraries, if their path needs one */
