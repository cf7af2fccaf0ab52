// Channels by themselves, a report into a stream, the help, and the times that a program reads.
#include <caliper/AsyncEvent.h>
#include <caliper/MpiChannelManager.h>
#include <caliper/RegionProfile.h>
#include <caliper/common/Attribute.h>

#include <cassert>
#include <cmath>
#include <sstream>
#include <unistd.h>

static void sleep_in(const char *region, int ms) {
    CALI_CXX_MARK_SCOPE(region);
    usleep(ms * 1000);
}

// The clock's rate is measured anew for each answer.
static bool nearly(double left, double right) { return std::abs(left - right) < 1e-3 * right; }

static void read_own_times() {
    cali::RegionProfile profile;
    profile.start();
    CALI_MARK_BEGIN("outer");
    sleep_in("cleared", 1);
    profile.clear();

    CALI_CXX_MARK_LOOP_BEGIN(loop, "steps");
    sleep_in("outer", 10);
    CALI_CXX_MARK_LOOP_END(loop);
    sleep_in("inner", 5);
    profile.stop();
    sleep_in("stopped", 1);
    CALI_MARK_END("outer");

    std::map<std::string, double> with, without, loops;
    double in_regions, in_loops, own_sum, total;
    std::tie(with, in_regions, total) = profile.inclusive_region_times();
    std::tie(without, own_sum, std::ignore) = profile.exclusive_region_times();
    std::tie(loops, in_loops, std::ignore) = profile.inclusive_region_times("loop");

    assert(with.size() == 3 && without.size() == 3 && loops.size() == 1);
    assert(with["steps"] >= 0.0099 && with["inner"] >= 0.0049 && without["outer"] >= 0.0099);
    assert(nearly(with["outer"], total) && nearly(in_regions, total) && nearly(own_sum, total));
    assert(nearly(without["outer"] + without["steps"] + without["inner"], total));
    assert(nearly(in_loops, with["steps"]));
}

static void check_help() {
    cali::ConfigManager manager;
    assert(manager.check("spot(mine)") != "");
    manager.add_option_spec(R"({"name": "mine", "description": "My own"})");
    manager.add_config_spec(
        R"({"name": "ours", "description": "Our own", "services": ["report"]})");
    assert(manager.check("spot(mine),ours") == "" && !manager.error());

    assert(manager.available_config_specs().back() == "ours");
    assert(manager.get_description_for_spec("ours") == "Our own");
    assert(manager.get_documentation_for_spec("spot").find("My own") != std::string::npos);
    assert(cali::ConfigManager::get_config_docstrings()[0].find("spot\n") == 0);

    cali_ConfigManager plain;
    cali_SHROUD_array message;
    cali_ConfigManager_add_option_spec(cali_ConfigManager_new(&plain), "{}");
    cali_ConfigManager_error_msg_bufferify(&plain, &message);
    cali_ConfigManager_delete(&plain);
    assert(std::string(message.addr.ccharp) == "add_option_spec: an option has no \"name\"");
    cali_SHROUD_memory_destructor(&message.cxx);
}

static void check_variants() {
    bool converted = true;
    assert(cali::Variant(-2.75).to_int() == -2 && cali::Variant(-3).to_double() == -3);
    assert(cali::Variant("7").to_int(&converted) == 0 && !converted);
    assert(
        !cali_variant_eq(cali_make_variant_from_string("a"), cali_make_variant_from_string("ab")));
    assert(cali_string2type(cali_type2string(CALI_TYPE_DOUBLE)) == CALI_TYPE_DOUBLE);
}

static void run_channels() {
    cali::ConfigManager manager("spot(output=first.cali),runtime-profile(output=second)");
    cali::MpiChannelManager together(MPI_COMM_WORLD);
    auto report = cali::make_collective_output_channel("runtime-report").first;
    assert(!cali::make_collective_output_channel("no-such-config").first);

    together.add(manager);
    together.start();
    sleep_in("both", 0);
    manager.get_channel("spot")->stop();
    assert(!manager.get_all_channels()[0]->is_active() &&
           manager.get_all_channels()[1]->is_active());

    report->start();
    sleep_in("late", 0);
    together.collective_flush();

    std::ostringstream text;
    report->collective_flush(text, MPI_COMM_WORLD);
    std::cout << text.str();
}

int main() {
    MPI_Init(nullptr, nullptr);
    check_help();
    check_variants();
    run_channels();
    read_own_times();
    return MPI_Finalize();
}
