#include "unit.h"

#include "tools/calibrate/fit.h"

#include <math.h>

static struct network parse(const char *text) {
    struct network network;
    struct error error;
    if (!network_parse(&network, text, &error))
        fail_msg("%s: %s", text, error.text);
    return network;
}

static void assert_near(double value, double expected, double share) {
    if (!(fabs(value - expected) <= share * fabs(expected)))
        fail_msg("%g is not %g", value, expected);
}

TEST(units_mean_what_they_say) {
    static const struct {
        enum quantity_kind kind;
        const char *text;
        double value;
    } cases[] = {
        {QUANTITY_RATE, "25GB/s", 25e9},     {QUANTITY_RATE, "200Gb/s", 25e9},
        {QUANTITY_RATE, "200 gbit/s", 25e9}, {QUANTITY_RATE, "200Gbps", 25e9},
        {QUANTITY_RATE, "1GiBps", 0x1p30},   {QUANTITY_RATE, "25GB", NAN},
        {QUANTITY_RATE, "25", NAN},          {QUANTITY_BYTES, "8KiB", 8192},
        {QUANTITY_BYTES, "8kb", 8000},       {QUANTITY_BYTES, "-1", NAN},
        {QUANTITY_SECONDS, "1.5µs", 1.5e-6}, {QUANTITY_SECONDS, "1e3NS", 1e-6},
        {QUANTITY_SECONDS, "0", 0},          {QUANTITY_SECONDS, "0x", NAN},
        {QUANTITY_SECONDS, "us", NAN},       {QUANTITY_COUNT, "2.5", NAN},
        {QUANTITY_FACTOR, "nan", NAN},       {QUANTITY_FACTOR, "", NAN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct quantity_rule rule = {cases[i].kind, 0, 1e15};
        struct error error;
        double value = 0;
        bool read = quantity_read("it", cases[i].text, rule, &value, &error);
        if (read == (bool)isnan(cases[i].value))
            fail_msg("%s", cases[i].text);
        if (read)
            assert_near(value, cases[i].value, 1e-12);
    }
}

/* Whatever is accepted can be written as a model that reads back the same. */
TEST(random_text_is_refused_or_round_trips) {
    static const char *const kinds[] = {"flat", "torus", "FatTree", "dragonfly", "ideal", "\""};
    static const char *const pieces[] = {",latency=3us",
                                         ",bandwidth=7Gb/s",
                                         ",taper=2",
                                         ",shape=2x3",
                                         ",eager_limit=8191",
                                         ",range(from=9,send=1ns)",
                                         ",range(from=1MiB,delay=-1ns)",
                                         ",nodes=12",
                                         ",copy=1ps",
                                         "(",
                                         ")",
                                         "=",
                                         ",",
                                         "\\",
                                         " ",
                                         "range",
                                         "1e999"};
    uint64_t seed = 1;
    int accepted = 0;
    for (int round = 0; round < 5000; round++) {
        struct text text = {0}, first = {0}, second = {0};
        text_add(&text, RANDOM_OF(&seed, kinds));
        for (uint32_t count = random_below(&seed, 5); count; count--)
            text_add(&text, RANDOM_OF(&seed, pieces));
        struct network network;
        struct error error = {""};
        if (network_parse(&network, text_string(&text), &error)) {
            network_write_model(&first, &network);
            network = parse(text_string(&first));
            network_write_model(&second, &network);
            assert_string_equal(text_string(&first), text_string(&second));
            accepted++;
        } else {
            assert_true(*error.text);
        }
        text_free(&text);
        text_free(&first);
        text_free(&second);
    }
    assert_true(accepted > 500);
}

static double one_way(const struct network *network, double bytes) {
    struct network_range found = network_range_at(network, bytes), *range = &found;
    return network->latency + range->delay + range->send + range->receive +
           bytes * (1 / (network->bandwidth * range->efficiency) + range->send_copy +
                    range->receive_copy);
}

static struct timing truth(double bytes, double limit) {
    if (bytes > limit)
        return (struct timing){bytes, 9e-6 + bytes / 5e9, 0, 0};
    return (struct timing){bytes, 2e-6 + bytes / 2e9, 1.5e-6 + bytes / 8e9, 1e-6};
}

TEST(a_written_model_reproduces_the_timings) {
    static const double sizes[][7] = {{0, 256, 3000, 3001, 16384, 1 << 20, 1 << 23},
                                      {0, 1, 256, 4096, 16384, 1 << 20, 1 << 23}};
    static const double limits[] = {3000, 0};
    for (size_t kind = 0; kind < COUNT_OF(limits); kind++) {
        struct timings timings = {.eager_limit = limits[kind]};
        for (; timings.count < COUNT_OF(sizes[kind]); timings.count++)
            timings.sizes[timings.count] = truth(sizes[kind][timings.count], limits[kind]);
        timings.exchange = (kind ? 1 : 1.6) * truth(1 << 23, 0).one_way;
        struct network network = fit_network(&timings);
        struct text model = {0};
        network_write_model(&model, &network);
        network = parse(text_string(&model));
        text_free(&model);
        for (uint32_t bytes = 0; bytes < 1 << 25; bytes += bytes / 3 + 1)
            assert_near(one_way(&network, bytes), truth(bytes, limits[kind]).one_way, 0.01);
        assert_near(network.ranges[0].linger, 0.7e-6, 0.1);
        assert_near(network.eager_limit, limits[kind], 0);
        assert_near(network.duplex, kind ? 0 : 1.25 * network.bandwidth, 0.001);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(units_mean_what_they_say),
        cmocka_unit_test(random_text_is_refused_or_round_trips),
        cmocka_unit_test(a_written_model_reproduces_the_timings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
