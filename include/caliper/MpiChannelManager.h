/* C++: channels that the ranks start, stop and write together. The profile is always the whole
 * job's, and a run that gives a smaller communicator says so. */
#ifndef RANKTAP_MPI_CHANNEL_MANAGER_H
#define RANKTAP_MPI_CHANNEL_MANAGER_H

#include "CollectiveOutputChannel.h"

extern "C++" {
namespace cali {

class MpiChannelManager {
public:
    RANKTAP_MEMBER explicit MpiChannelManager(MPI_Comm given) : ranks(given) {}
    RANKTAP_MEMBER ~MpiChannelManager() = default;

    RANKTAP_MEMBER void add(const ConfigManager::ChannelPtr &channel) {
        if (channel)
            channels.push_back(CollectiveOutputChannel::from(channel));
    }
    RANKTAP_MEMBER void add(const ConfigManager &manager) {
        for (const ConfigManager::ChannelPtr &channel : manager.get_all_channels())
            add(channel);
    }

    RANKTAP_MEMBER void start() {
        for (const CollectiveOutputChannel::Pointer &channel : channels)
            channel->start();
    }
    RANKTAP_MEMBER void stop() {
        for (const CollectiveOutputChannel::Pointer &channel : channels)
            channel->stop();
    }
    RANKTAP_MEMBER void collective_flush() {
        for (const CollectiveOutputChannel::Pointer &channel : channels)
            channel->collective_flush(ranks);
    }

private:
    MPI_Comm ranks;
    std::vector<CollectiveOutputChannel::Pointer> channels;
};

} // namespace cali
}

#endif
