#include "gpu/footprint.h"

enum { BANKS = 32, BANK_BYTES = 4 };

/* Adds a value to a short list unless it is there already. */
static bool add_distinct(uint64_t *list, unsigned *count, uint64_t value)
{
    for (unsigned i = *count; i--;)
        if (list[i] == value)
            return false;
    list[(*count)++] = value;
    return true;
}

/* No less than the furthest that a lane lies past the first; huge if one lies before it. */
static uint64_t spread_of(const struct access *access)
{
    uint64_t spread = 0;

    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        spread |= access->address[lane] - access->address[0];
    return spread;
}

unsigned sectors_touched(const struct access *access, uint32_t lanes)
{
    uint64_t sectors[WARP_SIZE], highest = 0;
    unsigned count = 0;
    EACH_LANE(lane, lanes) {
        uint64_t sector = access->address[lane] / SECTOR_BYTES;
        if (sector > highest)
            sectors[count++] = highest = sector;
        else if (sector < highest)
            add_distinct(sectors, &count, sector);
    }
    return count;
}

static bool pairs_agree(const struct access *access, uint32_t lanes, unsigned distance)
{
    EACH_LANE(lane, lanes)
        if (lanes >> (lane ^ distance) & 1 &&
            access->address[lane] != access->address[lane ^ distance])
            return false;
    return true;
}

static unsigned deepest_bank(const struct access *access, uint32_t lanes)
{
    uint64_t words[BANKS][WARP_SIZE];
    uint32_t used = 0, clashing = 0;
    EACH_LANE(lane, lanes) {
        uint64_t word = access->address[lane] / BANK_BYTES;
        uint32_t bank = 1U << word % BANKS;
        if (!(used & bank))
            words[word % BANKS][0] = word;
        else if (words[word % BANKS][0] != word)
            clashing |= 1U << lane;
        used |= bank;
    }
    if (!clashing)
        return lanes != 0;
    uint8_t extra[BANKS] = {0};
    unsigned deepest = 0;
    EACH_LANE(lane, clashing) {
        uint64_t word = access->address[lane] / BANK_BYTES;
        unsigned count = extra[word % BANKS] + 1U;
        add_distinct(words[word % BANKS], &count, word);
        extra[word % BANKS] = (uint8_t)(count - 1);
        deepest = MAX(deepest, count);
    }
    return deepest;
}

/* A pass serves 128 bytes: the whole warp for words, a half or a quarter for wider accesses, twice
 * that if lanes read in pairs. It is repeated until each bank has given all its different words. */
unsigned bank_wavefronts(const struct access *access, uint32_t lanes, unsigned *conflicts)
{
    unsigned width = MAX(access->size, BANK_BYTES), group = BANKS * BANK_BYTES / width, total = 0;
    if (group < WARP_SIZE && access->insn->op == OP_ld &&
        (pairs_agree(access, lanes, 1) || pairs_agree(access, lanes, 2)))
        group *= 2;
    *conflicts = 0;
    /* The usual cases: within one row of the banks, or all lanes on one place. */
    uint64_t spread = lanes == ALL_LANES ? spread_of(access) : UINT64_MAX;
    if (spread < LINE_BYTES - (access->size < BANK_BYTES ? access->address[0] % BANK_BYTES : 0))
        return WARP_SIZE / group;
    for (unsigned first = 0; first < WARP_SIZE; first += group) {
        unsigned deepest = deepest_bank(access, lanes & (uint32_t)(low_bits(group) << first));
        total += deepest;
        *conflicts += deepest - (deepest > 0);
    }
    return total;
}

unsigned deepest_collision(const struct access *access, uint32_t lanes)
{
    unsigned deepest = 0;
    while (count_ones(lanes) > deepest) {
        uint64_t address = access->address[lowest_bit(lanes)];
        uint32_t same = 0;
        EACH_LANE(lane, lanes)
            same |= (uint32_t)(access->address[lane] == address) << lane;
        deepest = MAX(deepest, count_ones(same));
        lanes &= ~same;
    }
    return deepest;
}

void lanes_by_space(const struct access *access, uint32_t lanes[SPACE_PARAM + 1])
{
    memset(lanes, 0, (SPACE_PARAM + 1) * sizeof *lanes);
    if (access->insn->space != SPACE_GENERIC && access->insn->op != OP_cp_async) {
        lanes[access->insn->space] = access->lanes;
        return;
    }
    EACH_LANE(lane, access->lanes)
        lanes[address_space(access->address[lane])] |= 1U << lane;
}
