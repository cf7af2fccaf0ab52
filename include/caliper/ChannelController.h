/* C++: one config of a ConfigManager, to start, stop and write by itself. Only a manager makes
 * these, and each keeps its manager alive. */
#ifndef RANKTAP_CHANNEL_CONTROLLER_H
#define RANKTAP_CHANNEL_CONTROLLER_H

#include "wrapConfigManager.h"

extern "C++" {
#include <memory>

namespace cali {

class ChannelController {
public:
    RANKTAP_MEMBER ChannelController(std::shared_ptr<cali_ConfigManager> owner, size_t place)
        : manager(std::move(owner)), index(place) {}
    RANKTAP_MEMBER ChannelController(const ChannelController &) = default;
    RANKTAP_MEMBER ChannelController &operator=(const ChannelController &) = default;
    RANKTAP_MEMBER ~ChannelController() = default;

    RANKTAP_MEMBER void start() { ranktap_manager_start_channel(manager.get(), index); }
    RANKTAP_MEMBER void stop() { ranktap_manager_stop_channel(manager.get(), index); }
    RANKTAP_MEMBER void flush() { flush_to(-1); }

    RANKTAP_MEMBER bool is_active() const {
        return ranktap_manager_channel_is_active(manager.get(), index);
    }
    RANKTAP_MEMBER std::string name() const {
        const char *config = ranktap_manager_channel_name(manager.get(), index);
        return config ? config : "";
    }

private:
    friend class CollectiveOutputChannel;
    friend class ConfigManager;

    /* The usual deleter's symbol would be the same as the real Caliper's, for another class. */
    RANKTAP_MEMBER static void destroy(ChannelController *channel) { delete channel; }

    RANKTAP_MEMBER void flush_to(int descriptor) {
        ranktap_manager_flush_channel(manager.get(), index, descriptor);
    }

    std::shared_ptr<cali_ConfigManager> manager;
    size_t index;
};

} // namespace cali
}

#endif
