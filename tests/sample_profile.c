/* Stands in for a CUDA program under `softgpu profile`: writes made-up entries to the session.
 *
 * usage: sample_profile [KIND NAME SOURCE REPEATS]...
 * KIND is stream, sgemm, wgmma, tiny, rough, estimated, faulted, or copy; or slow, which
 * shows its progress for a while. The hot lines are the third, second and twelfth of SOURCE, or of
 * the PTX if that is empty. */
#include "base/session.h"
#include "profile/progress.h"
#include "unit/records.h"

#include <stdlib.h>
#include <unistd.h>

static struct launch_record record_of(const char *kind)
{
    struct launch_record record = !strcmp(kind, "stream")  ? stream_record()
                                  : !strcmp(kind, "wgmma") ? tensor_record(75, true)
                                  : !strcmp(kind, "tiny")  ? plain_record(2, 4500)
                                                           : sgemm_record();
    record.code_source = strcmp(kind, "rough") ? CODE_FROM_LISTING : CODE_FROM_PTX;
    record.estimated = !strcmp(kind, "estimated");
    record.simulated_share = record.estimated ? 0.02 : 1;
    record.completed = strcmp(kind, "faulted") != 0;
    return record;
}

static void describe_launch(struct entry *entry, const char *name, const char *source)
{
    static char texts[1 << 16];
    static struct line_record lines[3];
    static float shares[SMS];
    static uint8_t timeline[WARP_SLOTS * TIMELINE_BINS];
    const struct times *times = &entry->launch.times;
    int length = snprintf(texts, sizeof texts, "%s%c%s", name, 0, *source ? source : "ld.global");
    for (unsigned i = 0; i < COUNT_OF(lines); i++) {
        lines[i] = (struct line_record){!*source, (uint32_t)strlen(name) + 1, i < 2 ? 3 - i : 12,
                                        .instructions = 300};
        for (unsigned j = 0; j < STALL_COUNT; j++)
            lines[i].warp_cycles[j] = (float)(times->warp_cycles[j] * (7 >> i) / 11);
    }
    for (unsigned i = 0; i < SMS; i++)
        shares[i] = (float)(times->busy[PART_issue] / times->cycles * (i < 100 ? 1.05 : 0.84));
    for (unsigned i = 0; i < sizeof timeline; i++)
        timeline[i] = i % TIMELINE_BINS > 240 ? TIMELINE_EMPTY : (i / 9 + i / 2048) % STALL_COUNT;
    entry->texts = texts;
    entry->text_size = (uint32_t)length + 1;
    entry->lines = lines;
    entry->line_count = COUNT_OF(lines);
    entry->sm_issue_shares = shares;
    entry->sm_count = SMS;
    entry->timeline = timeline;
    entry->timeline_rows = getenv(SESSION_TIMELINE) ? WARP_SLOTS : 0;
    entry->timeline_cycles = times->cycles - LAUNCH_CYCLES;
}

static void take_long(const char *name)
{
    for (unsigned step = 0; step < 150; step++) {
        progress_show(name, step / 150.0);
        usleep(10000);
    }
    progress_clear();
}

int main(int count, char **words)
{
    char path[4096];
    double now = 0;
    struct error err;
    snprintf(path, sizeof path, "%s/" SESSION_LAUNCHES, getenv(SESSION_FOLDER));
    for (char **word = words + 1; word + 4 <= words + count; word += 4) {
        struct entry entry = {.is_transfer = !strcmp(word[0], "copy"),
                              .transfer = {TRANSFER_TO_DEVICE, 1, 1 << 20, .nanoseconds = 1e5},
                              .launch = record_of(word[0])};
        if (!strcmp(word[0], "slow"))
            take_long(word[1]);
        if (!entry.is_transfer)
            describe_launch(&entry, word[1], word[2]);
        for (long repeats = strtol(word[3], NULL, 10); repeats--; entry.timeline_rows = 0) {
            entry.launch.start_nanoseconds = entry.transfer.start_nanoseconds = now;
            now += entry.is_transfer ? entry.transfer.nanoseconds : entry.launch.times.nanoseconds;
            if (!entry_append(path, &entry, &err))
                return 1;
        }
    }
    return 0;
}
