/* Each verdict on a record that deserves it, and on a twin that does not. */
#include "check.h"
#include "profile/advice.h"
#include "profile/filter.h"
#include "profile/words.h"
#include "records.h"

/* The rates are fixed here, so that measuring the card again moves no expected figure. */
static struct verdict judge(const struct launch_record *record, struct advice_list *list)
{
    struct gpu gpu;
    struct error err;
    assert_true(gpu_load(
        &gpu, "h100",
        "clock.tensor_mhz=1800\ntensor.fp16_rate=512\npipe.fma_lanes=32\npipe.half_lanes=16\n"
        "dram.bandwidth=3000\ndram.efficiency=1\nlaunch.ns=2000",
        &err));
    struct verdict verdict = verdict_of(record, 1, &gpu);
    advise_on_kernel(list, record, &verdict, &gpu);
    gpu_free(&gpu);
    return verdict;
}

static const char *ids_of(struct launch_record record)
{
    static struct error ids;
    struct advice_list list;
    judge(&record, &list);
    ids.text[0] = '\0';
    for (unsigned i = 0; i < list.count; i++) {
        const char *text = list.items[i].text;
        assert_int_equal(text[strlen(text) - 1], '.');
        assert_null(strstr(text, "nan"));
        error_append(&ids, "%s%s", i ? " " : "", list.items[i].id);
    }
    return ids.text;
}

static double number_of(struct launch_record record, const char *id, const char *name)
{
    struct advice_list list;
    judge(&record, &list);
    for (const struct advice *advice = list.items; advice < list.items + list.count; advice++)
        for (const struct advice_number *n = advice->numbers; n->name; n++)
            if (!strcmp(advice->id, id) && !strcmp(n->name, name))
                return n->value;
    return -1;
}

static struct launch_record busy_record(enum part part, double pct)
{
    struct launch_record record = plain_record(8 * 8 * SMS, 1e5);
    keep_busy(&record, part, pct);
    return record;
}

static void check_limiter(struct launch_record record, const char *expected)
{
    struct advice_list list;
    struct verdict v = judge(&record, &list);
    assert_string_equal(words("%s, %.1f %s", part_table[v.limiter].name, v.limiter_margin,
                              part_table[v.runner_up].name)
                            .text,
                        expected);
}

TEST(the_limiter_rule)
{
    check_limiter(busy_record(PART_l2, 50), "l2, 0.0 latency");
    check_limiter(busy_record(PART_l2, 49), "latency, 1.0 l2");
    check_limiter(busy_record(PART_lsu, 99), "latency, 50.0 tensor");
    struct launch_record record = busy_record(PART_issue, 60);
    keep_busy(&record, PART_fp32, 39);
    check_limiter(record, "issue, 10.0 latency");
    keep_busy(&record, PART_fp32, 41);
    keep_busy(&record, PART_l1, 52);
    check_limiter(record, "fp32, 8.0 l1");
}

TEST(each_unit_can_be_the_limit)
{
    static const char *const ids[] = {"tensor", "fp32", "fp64",      "int",  "sfu",
                                      "l1",     "l2",   "bandwidth", "issue"};
    for (unsigned part = 0; part <= PART_issue; part++)
        assert_string_equal(ids_of(busy_record(part, 80)),
                            words("%s_bound off_tensor_path", ids[part]).text);
}

TEST(a_stream_is_not_sent_to_the_tensor_cores)
{
    struct launch_record record = stream_record();
    assert_string_equal(ids_of(record), "bandwidth_bound off_tensor_path");
    keep_busy(&record, PART_l2, 88);
    assert_string_equal(ids_of(record), "bandwidth_bound off_tensor_path");
    record.times.dram_read_bytes = record.times.dram_write_bytes = 0; /* it stays in L2 */
    keep_busy(&record, PART_dram, 0);
    assert_string_equal(ids_of(record), "l2_bound off_tensor_path");
}

TEST(the_gain_of_a_rewrite_is_bounded_by_memory_then_by_the_peak)
{
    struct launch_record record = sgemm_record();
    double time = record.times.nanoseconds, fixed = 2000;
    assert_string_equal(ids_of(record), "l1_bound off_tensor_path mixed_precision_gain");
    assert_float_equal(number_of(record, "mixed_precision_gain", "max_gain"),
                       time / (fixed + (2 << 20) / 3000.0), 0.01);
    record.times.dram_read_bytes = 0;
    assert_float_equal(number_of(record, "mixed_precision_gain", "max_gain"),
                       time / (fixed + (1 << 28) / (SMS * 4096 * 1.8)), 0.01);
}

TEST(what_is_owed_to_vendor_instructions)
{
    struct launch_record fast = tensor_record(80, true), slow = tensor_record(5, false);
    assert_string_equal(ids_of(fast), "tensor_bound on_tensor_path needs_wgmma");
    assert_in_range(number_of(fast, "on_tensor_path", "vendor_only_pct"), 82, 83);
    assert_in_range(number_of(fast, "needs_wgmma", "wgmma_only_pct"), 20, 21);
    assert_float_equal(number_of(tensor_record(55, true), "needs_wgmma", "wgmma_only_pct"), 0, 0);
    assert_string_equal(ids_of(slow), "latency_bound on_tensor_path mma_sync_ceiling");
    assert_float_equal(number_of(slow, "on_tensor_path", "vendor_only_pct"), 0, 0);
}

TEST(the_causes_of_latency)
{
    assert_string_equal(ids_of(plain_record(1, 4200)), "launch_bound off_tensor_path");
    struct launch_record record = plain_record(4, 1e5);
    make_wait(&record, STALL_global_memory, 12);
    assert_string_equal(ids_of(record),
                        "latency_bound dependent_loads too_few_blocks off_tensor_path");
    record = plain_record(100 * SMS, 1e5);
    record.blocks_by[LIMIT_registers] = 1;
    make_wait(&record, STALL_dependency, 12);
    assert_string_equal(ids_of(record),
                        "latency_bound dependent_arithmetic low_occupancy off_tensor_path");
}

TEST(a_thin_last_wave)
{
    struct launch_record record = busy_record(PART_fp32, 55);
    make_wait(&record, STALL_pipe, 60);
    record.grid[0] = 8 * SMS;
    assert_string_equal(ids_of(record), "fp32_bound off_tensor_path");
    record.grid[0]++;
    assert_string_equal(ids_of(record), "fp32_bound partial_last_wave off_tensor_path");
    keep_busy(&record, PART_fp32, 93);
    assert_string_equal(ids_of(record), "fp32_bound off_tensor_path");
}

static void check_cause(enum part part, enum counter counter, uint64_t harmful, const char *id)
{
    struct launch_record record = busy_record(part, 90);
    access_memory(&record, 32 << 20, 0);
    record.counters[COUNTER_shared_wavefronts] = 10000000;
    assert_null(strstr(ids_of(record), id));
    record.counters[counter] = harmful;
    assert_non_null(strstr(ids_of(record), id));
}

TEST(costly_habits)
{
    check_cause(PART_l1, COUNTER_shared_bank_conflicts, 9000000, "bank_conflicts");
    check_cause(PART_l2, COUNTER_global_load_bytes, 4 << 20, "uncoalesced_access");
    check_cause(PART_l2, COUNTER_global_atomic_sectors, 1 << 20, "atomics");
    check_cause(PART_l1, COUNTER_local_bytes, 1 << 30, "local_memory");
    check_cause(PART_fp32, COUNTER_ptx_thread_instructions, 8000, "divergence");
    struct launch_record record = busy_record(PART_fp32, 90);
    record.block[0] = 8;
    record.counters[COUNTER_ptx_thread_instructions] = 8000;
    assert_string_equal(ids_of(record), "fp32_bound partial_warps off_tensor_path");
}

TEST(an_empty_record_has_no_verdict)
{
    assert_string_equal(ids_of((struct launch_record){0}), "");
}

/* Which of a kernel's first four launches are chosen. */
static const char *chosen(const char *kernels, const char *range, const char *name)
{
    static char marks[5];
    struct filter filter;
    struct error err;
    if (!filter_init(&filter, kernels, range, &err))
        return "refused";
    for (unsigned i = 0; i < 4; i++)
        marks[i] = filter_selects(&filter, name, i + 1) ? 'x' : '.';
    filter_free(&filter);
    return marks;
}

TEST(filters)
{
    static const char *const ranges[][2] = {{NULL, "xxxx"},   {"2", ".x.."},      {"2:3", ".xx."},
                                            {"3:", "..xx"},   {":2", "xx.."},     {"0", "refused"},
                                            {"", "refused"},  {"3:2", "refused"}, {"-1", "refused"},
                                            {"1x", "refused"}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        assert_string_equal(chosen(NULL, ranges[i][0], "k"), ranges[i][1]);
    assert_string_equal(chosen("gemm|^scan", NULL, "void sgemm<4>(int)"), "xxxx");
    assert_string_equal(chosen("gemm|^scan", NULL, "rescan"), "....");
    assert_string_equal(chosen("(", NULL, "k"), "refused");
}

TEST(numbers_and_names_in_words)
{
    assert_string_equal(time_words(999.7e3).text, "1.00 ms");
    assert_string_equal(time_words(2e12).text, "2000 s");
    assert_string_equal(scaled_words(512, "B").text, "512 B");
    assert_string_equal(plural_words(1234, "launch").text, "1,234 launches");
    assert_string_equal(short_name("void (anonymous)::k<(int)1>(void (*)(int))", 40).text,
                        "(anonymous)::k<(int)1>");
    char text[] = "\xc3\xa9 \x1b \xc2\x9b \xc0\x80 \xed\xa0\x80 \xf0\x9f\x99\x82 \xe2\x82";
    assert_string_equal(make_printable(text), "\xc3\xa9 ? ?? ?? ??? \xf0\x9f\x99\x82 ??");
}

RUN_TESTS(cmocka_unit_test(the_limiter_rule), cmocka_unit_test(each_unit_can_be_the_limit),
          cmocka_unit_test(a_stream_is_not_sent_to_the_tensor_cores),
          cmocka_unit_test(the_gain_of_a_rewrite_is_bounded_by_memory_then_by_the_peak),
          cmocka_unit_test(what_is_owed_to_vendor_instructions),
          cmocka_unit_test(the_causes_of_latency), cmocka_unit_test(a_thin_last_wave),
          cmocka_unit_test(costly_habits), cmocka_unit_test(an_empty_record_has_no_verdict),
          cmocka_unit_test(filters), cmocka_unit_test(numbers_and_names_in_words))
