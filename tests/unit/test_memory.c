/* The device's address space, against a plain list of what was allocated. */
#include "check.h"
#include "gpu/memory.h"

enum { SLOTS = 200, CAPACITY = 256 << 20 };

TEST(allocations_never_overlap_and_all_space_comes_back)
{
    struct memory memory;
    struct error err;
    struct allocation live[SLOTS] = {0}, found;
    assert_true(memory_init(&memory, CAPACITY, &err));
    for (unsigned round = 0; round < 20000; round++) {
        struct allocation *slot = &live[random_below(SLOTS)];
        if (slot->address) {
            assert_int_equal(slot->host[slot->size - 1], (uint8_t)(slot - live));
            assert_false(slot->size > 1 && memory_free(&memory, slot->address + 1));
            assert_true(memory_free(&memory, slot->address));
            assert_false(memory_find(&memory, slot->address, &found));
            slot->address = 0;
            continue;
        }
        uint64_t size = 1 + random_below(1U << random_below(23));
        uint64_t address =
            memory_allocate(&memory, random_below(2) ? MEMORY_DEVICE : MEMORY_PINNED, size, 0, 0);
        for (const struct allocation *other = live; other < live + SLOTS; other++)
            assert_true(!other->address || other->address + other->size <= address ||
                        address + size <= other->address);
        assert_true(memory_find(&memory, address + size - 1, slot));
        assert_true(slot->address == address && slot->size == size &&
                    address % ALLOCATION_ALIGNMENT == 0);
        struct region region = memory_region(&memory, address + size - 1);
        assert_ptr_equal(region.host + (address + size - 1 - region.start), slot->host + size - 1);
        slot->host[size - 1] = (uint8_t)(slot - live);
    }
    memory_free_all(&memory);
    assert_int_equal(memory_region(&memory, memory.base).size, 0);
    assert_int_not_equal(memory_allocate(&memory, MEMORY_DEVICE, CAPACITY, 0, 0), 0);
    assert_int_equal(memory_allocate(&memory, MEMORY_DEVICE, 1, 0, 0), 0);
    memory_destroy(&memory);
}

TEST(only_mapped_host_memory_can_be_registered_and_only_once)
{
    struct memory memory;
    struct error err;
    static uint8_t own[100];
    uint64_t address = (uintptr_t)own;
    assert_true(memory_init(&memory, CAPACITY, &err));
    assert_true(memory_is_hosts_own(&memory, address, sizeof own));
    assert_false(memory_is_hosts_own(&memory, memory.base, 4));
    assert_false(memory_is_hosts_own(&memory, 4096, 4));
    assert_true(memory_register(&memory, address, 50, 0));
    assert_false(memory_register(&memory, address + 49, 2, 0));
    assert_int_equal(memory_any_region(&memory, address + 49).size, 50);
    assert_int_equal(memory_any_region(&memory, address + 50).size, 0);
    memory_destroy(&memory);
}

RUN_TESTS(cmocka_unit_test(allocations_never_overlap_and_all_space_comes_back),
          cmocka_unit_test(only_mapped_host_memory_can_be_registered_and_only_once))
