#include "gpu/access.h"

#include "gpu/device.h"

#include <inttypes.h>

uint64_t access_address(const struct warp *w, const struct value *operand, enum space space,
                        unsigned lane)
{
    uint64_t address = read_lane(w, operand, lane) + operand->offset;
    return window_of(space) ? window_of(space) | (uint32_t)address : address;
}

void access_addresses(const struct warp *w, const struct value *operand, enum space space,
                      struct access *access)
{
    const uint32_t *row = row_at(w, operand->slot);
    uint64_t offset = operand->offset, window = window_of(space),
             kept = window ? UINT32_MAX : UINT64_MAX;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        access->address[lane] =
            window | ((((uint64_t)row[WARP_SIZE + lane] << 32 | row[lane]) + offset) & kept);
}

/* `cached` is the region of the previous lane's global address. */
static uint8_t *translate(const struct warp *w, unsigned lane, uint64_t address, uint32_t size,
                          struct region *cached)
{
    const struct block *block = w->block;
    const struct launch *launch = &block->cluster->grid->launch;
    uint32_t offset = (uint32_t)address;
    switch (address_space(address)) {
    case SPACE_SHARED:
        return range_fits(offset, size, block->shared_bytes) ? block->shared + offset : NULL;
    case SPACE_LOCAL:
        return range_fits(offset, size, w->local_bytes)
                   ? (uint8_t *)&w->local.rows[offset / 4][lane] + offset % 4
                   : NULL;
    case SPACE_PARAM:
        return range_fits(offset, size, round_up(launch->kernel->program->parameter_bytes, 16))
                   ? launch->parameters + offset
                   : NULL;
    default:
        if (address - cached->start >= cached->size)
            *cached = memory_any_region(w->memory, address);
        return range_fits(address - cached->start, size, cached->size)
                   ? cached->host + (address - cached->start)
                   : NULL;
    }
}

static bool refuse(struct warp *w, const struct op *op, unsigned lane, enum error_kind kind,
                   enum direction direction, uint64_t address, uint32_t size)
{
    enum space space = address_space(address);
    struct error why = {0};
    if (kind == ERROR_MISALIGNED)
        error_append(&why, "which is not aligned to %u bytes", size);
    else if (kind == ERROR_ADDRESS_SPACE)
        error_append(&why, "which this instruction cannot reach");
    else if (space == SPACE_SHARED)
        error_append(&why, "outside the block's shared memory, which ends at 0x%x",
                     w->block->shared_bytes);
    else if (space != SPACE_GLOBAL)
        error_append(&why, space == SPACE_LOCAL
                               ? "outside the thread's stack"
                               : "outside what the kernel may do with its parameters");
    else if (memory_is_device_address(w->memory, address))
        error_append(&why, "where no device memory is allocated");
    else
        error_append(&why, address < PAGE_BYTES ? "which is a null pointer"
                                                : "which is not device memory (a host pointer?)");
    return warp_fault(w, op, lane, kind, "%s: %s of %u bytes at %s address 0x%" PRIx64 ", %s",
                      kind == ERROR_MISALIGNED ? "misaligned address" : "illegal memory access",
                      direction == READS    ? "read"
                      : direction == WRITES ? "write"
                                            : "atomic update",
                      size, space_name(space), space == SPACE_GLOBAL ? address : (uint32_t)address,
                      why.text);
}

/* `allowed` has a bit for each state space. */
static bool resolve(struct warp *w, const struct op *op, const struct access *access,
                    struct places *places, unsigned allowed)
{
    struct region cached = {0};
    places->local = places->shared = 0;
    EACH_LANE(lane, access->lanes) {
        uint64_t address = access->address[lane];
        enum space space = address_space(address);
        places->host[lane] = translate(w, lane, address, access->size, &cached);
        places->local |= (uint32_t)(space == SPACE_LOCAL) << lane;
        places->shared |= (uint32_t)(space == SPACE_SHARED) << lane;
        bool wrong_window = op->insn->space == SPACE_GLOBAL && space != SPACE_GLOBAL;
        enum error_kind kind =
            address & (access->size - 1) ? ERROR_MISALIGNED
            : !places->host[lane] || (space == SPACE_PARAM && access->direction != READS)
                ? ERROR_ILLEGAL_ADDRESS
            : wrong_window || !(allowed >> space & 1) ? ERROR_ADDRESS_SPACE
                                                      : ERROR_NONE;
        if (kind)
            return refuse(w, op, lane, kind, access->direction, address, access->size);
    }
    if (w->observer && access->lanes)
        w->observer->access(w->observer, w, access);
    return true;
}

bool access_resolve(struct warp *w, const struct op *op, const struct access *access,
                    struct places *places)
{
    return resolve(w, op, access, places, ~0U);
}

bool access_resolve_flat(struct warp *w, const struct op *op, const struct access *access,
                         struct places *places)
{
    return resolve(w, op, access, places, ~(1U << SPACE_LOCAL));
}

bool access_resolve_shared(struct warp *w, const struct op *op, const struct access *access,
                           struct places *places)
{
    return resolve(w, op, access, places, 1U << SPACE_SHARED);
}

bool access_read(struct warp *w, const struct op *op, unsigned lane, uint64_t address, void *to,
                 size_t size)
{
    struct region cached = {0};
    for (size_t i = 0; i < size; i++) {
        const uint8_t *byte = translate(w, lane, address + i, 1, &cached);
        if (!byte)
            return refuse(w, op, lane, ERROR_ILLEGAL_ADDRESS, READS, address + i, 1);
        ((uint8_t *)to)[i] = *byte;
    }
    return true;
}
