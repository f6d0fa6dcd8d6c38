/* An SM's load/store unit, L1 and shared memory, its TMA, and its port to the rest of the chip.
 *
 * Accesses pass in order through the tags, then the data banks. A stage is booked when the
 * instruction issues, so the time of its result is known at once. */
#include "timing/chip.h"

enum { MAP_LINE = INT32_MAX }; /* that stands for all tensor maps, and no address has */

static double use_banks(struct sm *sm, double from, double wavefronts)
{
    double cycles = wavefronts * LINE_BYTES / sm->chip->rates->l1_bytes_per_cycle;
    sm->chip->usage.l1_data += cycles;
    occupy(&sm->banks_free, sm->now, cycles);
    return occupy(&sm->data_free, from, cycles) + cycles;
}

/* The instruction holds a place in its partition's queue until the unit takes it. */
static void enqueue(struct timed_warp *w, double taken)
{
    struct partition *p = w->partition;
    w->access_starts = taken;
    queue_add(&p->accesses, taken);
    p->pipe_free[PIPE_LSU] = MAX(p->pipe_free[PIPE_LSU], queue_room(&p->accesses));
}

double l1_occupy(struct sm *sm, struct timed_warp *w, double wavefronts)
{
    double start = later(occupy(&sm->lsu_free, sm->now, 1), wavefronts > 0 ? sm->data_free : 0);
    enqueue(w, start);
    /* A pass adds two cycles to the latency, but only one to the queue. */
    return wavefronts > 0 ? use_banks(sm, start, wavefronts) + wavefronts - 2 : start;
}

static double send(struct sm *sm, double from, unsigned packets)
{
    double cycles = packets / sm->chip->rates->l1_packets_per_cycle;
    sm->chip->usage.l1_out += cycles;
    return occupy(&sm->out_free, from, cycles);
}

/* Returns how long the answer waits for the port. */
static double receive(struct sm *sm, double sent, unsigned sectors)
{
    double cycles = sectors * SECTOR_BYTES / sm->chip->rates->l1_read_bytes_per_cycle;
    sm->chip->usage.l1_in += cycles;
    return occupy(&sm->in_free, sent, cycles) - sent;
}

/* *from moves on if the request has to wait for room among those in flight. */
static double exchange(struct sm *sm, struct queue *in_flight, struct request request,
                       enum direction direction, double *from)
{
    unsigned sectors = count_ones(request.sectors);
    *from = MAX(*from, queue_room(in_flight));
    double sent = send(sm, *from, packets_of(request, direction)),
           done = l2_access(sm, request, direction, sent);
    if (direction == READS)
        done = later(done, sent + receive(sm, sent, sectors) + sm->chip->rates->l2_latency);
    queue_add(in_flight, done);
    return done;
}

static double read_line(struct sm *sm, const struct step *step, struct request request,
                        double *from)
{
    struct usage *usage = &sm->chip->usage;

    usage->l1_sectors += count_ones(request.sectors);
    if (step->flags & STEP_BYPASSES || request.is_host) {
        /* A copy lands in shared memory, so it holds no line of L1 meanwhile. */

        return exchange(sm, request.is_copy ? &sm->copies : &sm->misses, request, READS, from);
    }
    struct way *way = cache_use(&sm->l1, request.line, &(struct way){0});
    usage->l1_hits += count_ones(request.sectors & way->valid);
    if (request.sectors &= ~way->valid) {
        double done = exchange(sm, &sm->misses, request, READS, from);
        way->valid |= request.sectors;
        way->filled = MAX(way->filled, (float)done);
    }
    return way->filled;
}

/* A store waits a little for others to its line, so the latest few lines take more for free. */
static double write_through(struct sm *sm, struct request request, double *from)
{
    uint32_t count = (uint32_t)sm->chip->rates->l1_open_stores;
    for (struct open_store *open = sm->open_stores; open < sm->open_stores + count; open++) {
        if (open->request.line != request.line || open->done <= *from || !request.partial)
            continue;
        l2_complete(sm->chip, request.line, request.sectors & open->request.sectors);
        request.partial &= request.sectors &= ~open->request.sectors;
        open->request.sectors |= request.sectors;
        if (request.sectors)
            open->done = exchange(sm, &sm->writes, request, WRITES, from);
        return open->done;
    }
    struct open_store *open = &sm->open_stores[sm->oldest_store++ % count];
    *open = (struct open_store){request, exchange(sm, &sm->writes, request, WRITES, from)};
    return open->done;
}

static double write_line(struct sm *sm, const struct step *step, struct request request,
                         double *from)
{
    struct usage *usage = &sm->chip->usage;

    usage->l1_sectors += count_ones(request.sectors);
    if (step->direction == UPDATES || step->flags & STEP_BYPASSES || request.is_host)
        return exchange(sm, &sm->writes, request, step->direction, from);
    struct way *way = cache_use(&sm->l1, request.line, &(struct way){0});
    usage->l1_hits += count_ones(request.sectors & way->valid);
    way->valid |= request.sectors & ~request.partial;
    return write_through(sm, request, from);
}

static double access_shared(struct sm *sm, struct timed_warp *w, const struct step *step)
{
    const struct rates *rates = sm->chip->rates;
    double wavefronts = MAX(step->wavefronts, step->depth);

    double done = l1_occupy(sm, w, wavefronts), room = sm->cluster_free - rates->dsmem_latency;
    if (!(step->flags & STEP_REMOTE))
        return done + rates->l1_shared_latency;
    w->partition->pipe_free[PIPE_LSU] = MAX(w->partition->pipe_free[PIPE_LSU], room);
    double cycles = step->packets * SECTOR_BYTES / rates->dsmem_bytes_per_cycle;
    return occupy(&sm->cluster_free, done, cycles) + cycles + rates->dsmem_latency;
}

/* Each bank of tags looks up one line in a cycle. */
static unsigned count_lookups(const struct step *step, unsigned banks)
{
    uint8_t counts[WARP_SIZE] = {0};
    unsigned most = step->request_count != 0;
    for (uint32_t i = 0; i < step->request_count && step->request_count > 1; i++) {
        uint32_t folded = step->requests[i].line;
        for (unsigned shift = 16; shift >= 2; shift /= 2)
            folded ^= folded >> shift;
        unsigned count = ++counts[folded % banks];
        most = MAX(most, count);
    }
    return most;
}

double l1_access(struct sm *sm, struct timed_warp *w, const struct step *step)
{
    const struct rates *rates = sm->chip->rates;
    if (step->flags & STEP_SHARED)
        return access_shared(sm, w, step);
    /* Not while L1 mostly hits. */
    if (step->request_count > 1 && 2 * sm->chip->usage.l1_hits <= sm->chip->usage.l1_sectors)
        l2_prefetch(sm, step);
    double start = later(occupy(&sm->lsu_free, sm->now, 1), sm->tags_free), at = start, done = 0,
           before = sm->chip->usage.l2_read_sectors,
           lookups = count_lookups(step, (unsigned)rates->l1_tag_banks);
    for (const struct request *request = step->requests;
         request < step->requests + step->request_count; request++) {
        double own = step->direction == READS ? read_line(sm, step, *request, &at)
                                              : write_line(sm, step, *request, &at);
        done = MAX(done, own);
    }
    sm->tags_free = MAX(at, start + lookups);
    sm->chip->usage.l1_tags += lookups;
    sm->chip->effort += step->request_count;
    double banks = MAX(sm->data_free, sm->now), served = use_banks(sm, sm->now, step->wavefronts);
    /* Filling a line takes the banks too, though NVIDIA's profiler does not count that. */
    sm->data_free +=
        (sm->chip->usage.l2_read_sectors - before) * SECTOR_BYTES / rates->l1_bytes_per_cycle;
    enqueue(w, MAX(sm->tags_free - lookups, banks));
    double passes = MAX(step->wavefronts, 1) - 1.0;
    /* What missed goes through the banks when it arrives, behind as much as waits there now. */
    if (step->direction == READS && done > served)
        done += banks - sm->now;
    return MAX(done + passes, MAX(served + passes, sm->tags_free) - 1 + rates->l1_latency);
}

/* All lanes spill to the same place in their frames. */
double l1_spill(struct sm *sm, struct timed_warp *w, const struct machine_insn *in)
{
    uint64_t words[sizeof(struct step) / sizeof(uint64_t) + 4];
    struct step *step = (struct step *)words;
    *step = (struct step){.request_count = in->width / 4,
                          .direction = in->kind == KIND_LOCAL_LOAD ? READS : WRITES,
                          .wavefronts = in->width / 4};
    for (uint32_t i = 0; i < step->request_count; i++)
        step->requests[i] = (struct request){local_line(sm, w, in->offset / 4 + i),
                                             (uint8_t)low_bits(LINE_SECTORS), .depth = 1};
    return l1_access(sm, w, step);
}

double tma_copy(struct sm *sm, const struct step *step)
{
    const struct rates *rates = sm->chip->rates;
    double at = occupy(&sm->tma_free, sm->now, 0),
           done = at + step->bytes / rates->l1_bytes_per_cycle;
    sm->chip->effort += step->request_count;

    if (step->flags & STEP_REMOTE) {
        double cycles = step->bytes / rates->dsmem_bytes_per_cycle;
        return occupy(&sm->cluster_free, at, cycles) + cycles + rates->dsmem_latency;
    }
    if (sm->chip->code->program->code.items[step->site].op >= OP_box_load && !sm->has_tensor_map) {
        /* An SM's first box waits for its map. */
        at = exchange(sm, &sm->copies,
                      (struct request){MAP_LINE, (uint8_t)low_bits(LINE_SECTORS), .depth = 1},
                      READS, &at);
        sm->has_tensor_map = true;
    }
    for (const struct request *request = step->requests;
         request < step->requests + step->request_count; request++) {
        double own = exchange(sm, &sm->copies, *request, step->direction, &at);
        done = MAX(done, own);
        at += rates->tma_request_interval;
    }
    sm->chip->usage.tma += step->request_count * rates->tma_request_interval;
    sm->tma_free = MAX(sm->tma_free, at);
    /* A store is waited for only until it has been read. */
    return (step->direction == READS ? done : MAX(at, sm->out_free)) + rates->tma_latency;
}
