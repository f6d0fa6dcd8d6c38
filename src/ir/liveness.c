/* Where each register is live. Every register is followed back from its reads to its writes, so
 * the work is the sum of the live ranges and not registers times blocks. */
#include "ir/function.h"

/* What one block does with one register. */
struct mention {
    uint32_t block;
    bool reads_first;
    struct value *last_write;
    struct mention *next;
};

struct tracker {
    struct function *f;
    struct mention **mentions; /* by register, the latest block first */
    uint32_t *writes;
    /* By block, for the register being followed; valid if the stamp is that register's. */
    uint32_t *live_in, *written;
    struct value **last_write;
    LIST(uint32_t) work;
};

static void cover(struct register_info *info, uint32_t position)
{
    info->first = info->first ? MIN(info->first, position) : position;
    info->last = MAX(info->last, position);
}

static void note(struct tracker *t, uint32_t block, uint32_t position, struct value *value,
                 bool writes)
{
    if (value->kind != VALUE_REGISTER)
        return;
    struct mention **latest = &t->mentions[value->index];
    if (!*latest || (*latest)->block != block)
        *latest = job_copy(t->f->job, &(struct mention){block, !writes, NULL, *latest}, 1,
                           sizeof **latest);
    cover(&t->f->registers.items[value->index], position);
    t->f->registers.items[value->index].reads += !writes;
    if (writes) {
        value->live_out = false;
        (*latest)->last_write = value;
        t->writes[value->index]++;
    }
}

static void enter(struct tracker *t, uint32_t block, uint32_t stamp)
{
    if (t->live_in[block] != stamp)
        APPEND(t->f->job, t->work, block);
    t->live_in[block] = stamp;
}

static void follow(struct tracker *t, uint32_t index)
{
    struct register_info *info = &t->f->registers.items[index];
    uint32_t stamp = index + 1;
    for (struct mention *m = t->mentions[index]; m; m = m->next) {
        t->written[m->block] = m->last_write ? stamp : 0;
        t->last_write[m->block] = m->last_write;
        if (m->reads_first)
            enter(t, m->block, stamp);
    }
    while (t->work.count) {
        const struct basic_block *block = &t->f->blocks.items[t->work.items[--t->work.count]];
        cover(info, block->first);
        EACH_ITEM(from, block->predecessors) {
            cover(info, t->f->blocks.items[*from].last);
            if (t->written[*from] == stamp)
                t->last_write[*from]->live_out = true;
            else
                enter(t, *from, stamp);
        }
    }
    info->is_single = t->writes[index] == 1 && t->live_in[0] != stamp;
}

void find_liveness(struct function *f)
{
    struct job *job = f->job;
    struct tracker t = {f,
                        NEW(job, struct mention *, f->registers.count),
                        NEW(job, uint32_t, f->registers.count),
                        NEW(job, uint32_t, f->blocks.count),
                        NEW(job, uint32_t, f->blocks.count),
                        NEW(job, struct value *, f->blocks.count),
                        {0}};
    EACH_ITEM(info, f->registers)
        info->first = info->last = info->reads = 0;
    uint32_t position = 0;
    for (uint32_t at = 0; at < f->blocks.count; at++) {
        struct basic_block *block = &f->blocks.items[at];
        block->first = ++position;
        EACH_ITEM(in, block->insns) {
            position++;
            struct value *read;
            for (unsigned i = 0; (read = insn_read(in, i)); i++)
                note(&t, at, position, read, false);
            for (unsigned i = 0; i < in->dst_count; i++)
                note(&t, at, position, &in->dst[i], true);
        }
        block->last = ++position;
    }
    for (uint32_t index = 0; index < f->registers.count; index++)
        follow(&t, index);
}

/* `needed` holds the block's stamp for each register that is read further down. */
static bool is_dead(struct insn *in, uint32_t *needed, uint32_t stamp)
{
    bool used = false;
    for (unsigned i = 0; i < in->dst_count; i++)
        used |= in->dst[i].kind && (in->dst[i].live_out || needed[in->dst[i].index] == stamp);
    if (!used && insn_is_pure(in))
        return true;
    for (unsigned i = 0; i < in->dst_count; i++) {
        if (in->dst[i].kind && !in->dst[i].live_out && needed[in->dst[i].index] != stamp)
            in->dst[i].kind = VALUE_NONE;
        else if (in->dst[i].kind)
            needed[in->dst[i].index] = 0;
    }
    struct value *read;
    for (unsigned i = 0; (read = insn_read(in, i)); i++)
        if (read->kind == VALUE_REGISTER)
            needed[read->index] = stamp;
    return false;
}

void remove_dead_code(struct function *f)
{
    enum { ROUNDS = 3 }; /* each follows a dead chain across one more block; the rest is harmless */
    bool removed = true;
    for (unsigned round = 0; round < ROUNDS && removed; round++) {
        find_liveness(f);
        uint32_t *needed = NEW(f->job, uint32_t, f->registers.count);
        removed = false;
        EACH_ITEM(block, f->blocks) {
            uint32_t kept = block->insns.count;
            for (uint32_t i = block->insns.count; i--;)
                if (!is_dead(&block->insns.items[i], needed, block->first))
                    block->insns.items[--kept] = block->insns.items[i];
            if (!kept)
                continue;
            block->insns.items += kept;
            block->insns.count -= kept;
            block->insns.capacity -= kept;
            removed = true;
        }
    }
}
