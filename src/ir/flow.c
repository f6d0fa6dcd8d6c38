/* Control flow: the order of basic blocks.
 *
 * A diverged warp always runs the lanes at the lowest address, and lanes that meet go on together.
 * They meet as early as possible if every block comes after those that lead to it, every loop is
 * contiguous, and every loop has one backward branch, at its end. */
#include "ir/function.h"

struct node {
    uint32_t entered, left; /* times in a depth-first search, from 1 */
    uint32_t next_edge;
    uint32_t outer;     /* the header of the innermost loop around it, or NO_BLOCK */
    uint32_t outermost; /* of the loops found so far */
    uint32_t number;    /* in the final order */
    LIST(uint32_t) inner;
};

struct graph {
    struct function *f;
    struct node *nodes;
    LIST(uint32_t) preorder, postorder;
};

static void search(struct graph *g)
{
    struct function *f = g->f;
    struct job *job = f->job;
    /* Each loop may gain a latch. */
    *g = (struct graph){f, .nodes = NEW(job, struct node, 2 * (size_t)f->blocks.count)};
    EACH_ITEM(block, f->blocks)
        block->predecessors.count = 0;
    LIST(uint32_t) stack = {0};
    APPEND(job, stack, 0);
    for (uint32_t time = 0; stack.count;) {
        uint32_t at = stack.items[stack.count - 1];
        struct node *node = &g->nodes[at];
        struct basic_block *block = &f->blocks.items[at];
        if (!node->entered) {
            *node = (struct node){.entered = ++time,
                                  .next_edge = block_successors(block),
                                  .outer = NO_BLOCK,
                                  .outermost = at};
            APPEND(job, g->preorder, at);
        }
        if (!node->next_edge) {
            node->left = ++time;
            APPEND(job, g->postorder, at);
            stack.count--;
            continue;
        }
        /* Taking the fall-through edge last keeps it next in the reversed postorder. */
        uint32_t to = *block_successor(block, --node->next_edge);
        APPEND(job, f->blocks.items[to].predecessors, at);
        if (!g->nodes[to].entered)
            APPEND(job, stack, to);
    }
}

static uint32_t skip_empty_blocks(struct function *f, uint32_t first)
{
    struct basic_block *blocks = f->blocks.items;
    uint32_t last = first;
    for (uint32_t steps = 0;
         !blocks[last].insns.count && blocks[last].next != NO_BLOCK && steps < f->blocks.count;
         steps++)
        last = blocks[last].next;
    for (uint32_t at = first, next; at != last && (next = blocks[at].next) != last; at = next)
        blocks[at].next = last;
    return last;
}

static void join_straight_runs(struct graph *g)
{
    struct function *f = g->f;
    EACH_ITEM(at, g->preorder) {
        struct basic_block *block = &f->blocks.items[*at];
        while (block->next != NO_BLOCK && block_successors(block) == 1 && block->next != *at &&
               f->blocks.items[block->next].predecessors.count == 1) {
            struct basic_block *next = &f->blocks.items[block->next];
            EACH_ITEM(in, next->insns)
                APPEND(f->job, block->insns, *in);
            block->next = next->next;
            *next = (struct basic_block){.next = NO_BLOCK};
        }
    }
}

static bool descends_from(const struct node *node, const struct node *ancestor)
{
    return node->entered >= ancestor->entered && node->left <= ancestor->left;
}

static uint32_t outermost(struct graph *g, uint32_t at)
{
    while (g->nodes[at].outermost != at)
        at = g->nodes[at].outermost = g->nodes[g->nodes[at].outermost].outermost;
    return at;
}

/* Inner loops first. Of a loop with several entries this finds a part, which is still correct. */
static void find_loops(struct graph *g)
{
    struct function *f = g->f;
    LIST(uint32_t) work = {0};
    for (uint32_t i = g->preorder.count; i--;) {
        uint32_t header = g->preorder.items[i];
        APPEND(f->job, work, header);
        while (work.count) {
            const struct basic_block *block = &f->blocks.items[work.items[--work.count]];
            EACH_ITEM(from, block->predecessors) {
                uint32_t member = outermost(g, *from);
                if (member == header || !descends_from(&g->nodes[member], &g->nodes[header]))
                    continue;
                g->nodes[member].outer = g->nodes[member].outermost = header;
                APPEND(f->job, work, member);
            }
        }
    }
    for (uint32_t i = g->postorder.count - 1; i--;) {
        uint32_t at = g->postorder.items[i], outer = g->nodes[at].outer;
        APPEND(f->job, g->nodes[outer == NO_BLOCK ? 0 : outer].inner, at);
    }
}

/* Lanes that skip the rest of an iteration wait in the latch for the others. */
static void add_latch(struct graph *g, uint32_t header)
{
    struct function *f = g->f;
    struct node *node = &g->nodes[header];
    uint32_t last = node->inner.count ? node->inner.items[node->inner.count - 1] : header;
    bool needed = false;
    EACH_ITEM(from, f->blocks.items[header].predecessors)
        needed |=
            descends_from(&g->nodes[*from], node) && (*from != last || g->nodes[last].inner.count);
    if (!needed)
        return;
    uint32_t latch = f->blocks.count;
    APPEND(f->job, f->blocks, (struct basic_block){.next = header});
    APPEND(f->job, node->inner, latch);
    EACH_ITEM(from, f->blocks.items[header].predecessors) {
        struct basic_block *block = &f->blocks.items[*from];
        for (uint32_t i = 0; descends_from(&g->nodes[*from], node) && i < block_successors(block);
             i++)
            if (*block_successor(block, i) == header)
                *block_successor(block, i) = latch;
    }
}

static void renumber(struct graph *g)
{
    struct function *f = g->f;
    __typeof__(f->blocks) ordered = {0};
    LIST(uint32_t) stack = {0};
    APPEND(f->job, stack, 0);
    while (stack.count) {
        uint32_t at = stack.items[--stack.count];
        g->nodes[at].number = ordered.count;
        APPEND(f->job, ordered, f->blocks.items[at]);
        for (uint32_t i = g->nodes[at].inner.count; i--;)
            APPEND(f->job, stack, g->nodes[at].inner.items[i]);
    }
    f->blocks = ordered;
    EACH_ITEM(block, f->blocks)
        for (uint32_t i = 0; i < block_successors(block); i++)
            *block_successor(block, i) = g->nodes[*block_successor(block, i)].number;
}

void order_blocks(struct function *f)
{
    EACH_ITEM(block, f->blocks)
        for (uint32_t i = 0; i < block_successors(block); i++)
            *block_successor(block, i) = skip_empty_blocks(f, *block_successor(block, i));
    struct graph g = {.f = f};
    search(&g);
    join_straight_runs(&g);
    search(&g);
    find_loops(&g);
    EACH_ITEM(at, g.preorder)
        add_latch(&g, *at);
    renumber(&g);
    search(&g); /* for the predecessors */
}
