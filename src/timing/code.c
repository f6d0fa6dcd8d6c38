/* Building a kernel's code, and the ways through it. */
#include "timing/code.h"

#include <stdlib.h>

/* A way is as long as its instructions, but a call is taken to be a rare slow path, and a block
 * with keys that did not show is the last resort. */
enum { CALL_LENGTH = 1 << 12, DETOUR_SHIFT = 32 };

struct reached {
    uint32_t block, previous; /* the latter is a place in the same list */
    uint64_t length;
    bool is_done;
};

struct search {
    struct code *code;
    uint32_t from;
    LIST(struct reached) reached;
};

static void reach(struct job *job, struct search *s, struct reached new)
{
    for (uint32_t i = 1; i < s->reached.count; i++) {
        if (s->reached.items[i].block == new.block) {
            if (new.length < s->reached.items[i].length)
                s->reached.items[i] = new;
            return;
        }
    }
    APPEND(job, s->reached, new);
}

static void find_routes(struct job *job, void *context);

static void add_block(struct job *job, struct code *code, struct route *route, uint32_t block)
{
    uint32_t callee = code->blocks.items[block].library_call;
    APPEND(job, route->blocks, block);
    if (callee == NOWHERE)
        return;
    if (!code->blocks.items[callee].knows_routes)
        find_routes(job, &(struct search){code, callee, {0}});
    APPEND(job, route->blocks, callee);
    EACH_ITEM(inner, code->blocks.items[callee].routes)
        EACH_ITEM(each, inner->blocks)
            APPEND(job, route->blocks, *each);
}

/* The call that ends a block belongs to the way on from it. */
static void add_way(struct job *job, const struct search *s, struct route *route, uint32_t place)
{
    if (place)
        add_way(job, s, route, s->reached.items[place].previous);
    add_block(job, s->code, route, s->reached.items[place].block);
}

static void add_route(struct job *job, const struct search *s, uint32_t last, uint32_t to,
                      uint64_t length)
{
    struct route route = {to, (uint32_t)(length >> DETOUR_SHIFT), {0}};
    add_way(job, s, &route, last);
    if (to != NOWHERE)
        APPEND(job, route.blocks, to);
    route.blocks.items++;
    route.blocks.count--;
    APPEND(job, s->code->blocks.items[s->from].routes, route);
}

static void add_forced_route(struct job *job, const struct search *s)
{
    const struct machine_block *blocks = s->code->blocks.items, *block = &blocks[s->from];
    struct route route = {.to = ARM_END};
    add_block(job, s->code, &route, s->from);
    /* Only forwards, so that it ends. */
    while (block->successors.count == 1 &&
           block->successors.items[0] == (uint32_t)(block - blocks) + 1 &&
           !block[1].placements.count && !block[1].is_join)
        add_block(job, s->code, &route, (uint32_t)(++block - blocks));
    route.blocks.items++;
    if (--route.blocks.count)
        APPEND(job, s->code->blocks.items[s->from].routes, route);
}

/* Dijkstra's search, which stops at blocks with sure keys. */
static void find_routes(struct job *job, void *context)
{
    struct search *s = context;
    struct machine_block *blocks = s->code->blocks.items;
    bool has_left = false;
    blocks[s->from].knows_routes = true;
    if (!(s->code->insns.items[blocks[s->from].first].flags & IN_LIBRARY))
        add_forced_route(job, s);
    APPEND(job, s->reached, (struct reached){.block = s->from});
    for (;;) {
        uint32_t at = NOWHERE;
        for (uint32_t i = 0; i < s->reached.count; i++)
            if (!s->reached.items[i].is_done &&
                (at == NOWHERE || s->reached.items[i].length < s->reached.items[at].length))
                at = i;
        if (at == NOWHERE)
            return;
        s->reached.items[at].is_done = true;
        struct reached here = s->reached.items[at];
        const struct machine_block *block = &blocks[here.block];
        if (at && block->placements.count) {
            add_route(job, s, here.previous, here.block, here.length);
            if (block->sure_weight)
                continue;
            here.length += UINT64_C(1) << DETOUR_SHIFT;
        }
        if (!has_left && (block->exits || (block->returns && !block->successors.count))) {
            add_route(job, s, at, NOWHERE, here.length);
            has_left = true;
        }
        here.length += block->count + (at && block->calls ? CALL_LENGTH : 0);
        EACH_ITEM(next, block->successors)
            reach(job, s, (struct reached){*next, at, here.length, false});
    }
}

const struct route *find_route(struct code *code, uint32_t from, uint32_t to)
{
    const struct machine_block *block = &code->blocks.items[from];
    if (!block->knows_routes)
        job_run(&code->arena, &(struct error){0}, find_routes, &(struct search){code, from, {0}});
    EACH_ITEM(route, block->routes)
        if (route->to == to)
            return route;
    return NULL;
}

struct building {
    struct code *code;
    struct toolchain *tools;
    const struct kernel *kernel;
    const struct gpu *gpu;
};

static void build(struct job *job, void *context)
{
    const struct building *b = context;
    struct code *code = b->code;
    struct listing listing = {0};
    code->program = b->kernel->program;
    code->source =
        list_with_tools(job, b->tools, b->kernel, &listing) ? CODE_FROM_LISTING : CODE_FROM_PTX;
    if (code->source == CODE_FROM_PTX)
        list_roughly(job, code->program, &listing);
    code->registers = b->kernel->knows_registers ? b->kernel->registers : listing.registers;
    read_listing(job, code, &listing, &b->gpu->rates);
    find_keys(job, code);
}

struct code *code_build(struct toolchain *tools, const struct kernel *kernel, const struct gpu *gpu)
{
    struct code *code = calloc(1, sizeof *code);
    if (!code || job_run(&code->arena, &(struct error){0}, build,
                         &(struct building){code, tools, kernel, gpu}))
        return code;
    code_free(code);
    return NULL;
}

void code_free(struct code *code)
{
    arena_free(&code->arena);
    free(code);
}
