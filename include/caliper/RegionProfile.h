/* C++: the times of wrapBufferedRegionProfile.h, as a map. Copies share one profile. */
#ifndef RANKTAP_REGION_PROFILE_H
#define RANKTAP_REGION_PROFILE_H

#include "wrapBufferedRegionProfile.h"

extern "C++" {
#include <memory>
#include <tuple>

namespace cali {

class RegionProfile {
public:
    /* Seconds by name, the seconds inside those regions, and all seconds that were recorded. */
    typedef std::tuple<std::map<std::string, double>, double, double> region_profile_t;

    RANKTAP_MEMBER RegionProfile()
        : shared(cali_BufferedRegionProfile_new(new cali_BufferedRegionProfile), destroy) {}
    RANKTAP_MEMBER RegionProfile(const RegionProfile &) = default;
    RANKTAP_MEMBER RegionProfile &operator=(const RegionProfile &) = default;
    RANKTAP_MEMBER ~RegionProfile() = default;

    RANKTAP_MEMBER void start() { cali_BufferedRegionProfile_start(shared.get()); }
    RANKTAP_MEMBER void stop() { cali_BufferedRegionProfile_stop(shared.get()); }
    RANKTAP_MEMBER void clear() { cali_BufferedRegionProfile_clear(shared.get()); }

    RANKTAP_MEMBER region_profile_t exclusive_region_times(const std::string &attribute = "") {
        return fetch(false, attribute);
    }
    RANKTAP_MEMBER region_profile_t inclusive_region_times(const std::string &attribute = "") {
        return fetch(true, attribute);
    }

private:
    RANKTAP_MEMBER static void destroy(cali_BufferedRegionProfile *profile) {
        cali_BufferedRegionProfile_delete(profile);
        delete profile;
    }

    RANKTAP_MEMBER region_profile_t fetch(bool inclusive, const std::string &attribute) {
        cali_BufferedRegionProfile *profile = shared.get();
        std::map<std::string, double> seconds;
        ranktap_region_profile_fetch(profile, inclusive, attribute.c_str());

        for (size_t i = 0; const char *name = ranktap_region_profile_name(profile, i); i++)
            seconds[name] = cali_BufferedRegionProfile_region_time(profile, name);

        return region_profile_t(seconds, cali_BufferedRegionProfile_total_region_time(profile),
                                cali_BufferedRegionProfile_total_profiling_time(profile));
    }

    std::shared_ptr<cali_BufferedRegionProfile> shared;
};

} // namespace cali
}

#endif
