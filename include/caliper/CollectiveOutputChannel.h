/* C++: a config whose output goes to a stream of the program's, on rank 0. */
#ifndef RANKTAP_COLLECTIVE_OUTPUT_CHANNEL_H
#define RANKTAP_COLLECTIVE_OUTPUT_CHANNEL_H

#include "ConfigManager.h"
#include "cali-mpi.h"

extern "C++" {
#include <stdio.h>

namespace cali {

class CollectiveOutputChannel {
public:
    typedef std::shared_ptr<CollectiveOutputChannel> Pointer;

    RANKTAP_MEMBER explicit CollectiveOutputChannel(const ChannelController &given)
        : channel(given) {}
    RANKTAP_MEMBER ~CollectiveOutputChannel() = default;

    RANKTAP_MEMBER static Pointer from(const ConfigManager::ChannelPtr &given) {
        return given ? Pointer(new CollectiveOutputChannel(*given), destroy) : Pointer();
    }

    RANKTAP_MEMBER void start() { channel.start(); }
    RANKTAP_MEMBER void stop() { channel.stop(); }

    /* Writes where the config says. */
    RANKTAP_MEMBER void collective_flush(MPI_Comm ranks) {
        warn_unless_whole_job(ranks);
        channel.flush();
    }

    RANKTAP_MEMBER std::ostream &collective_flush(std::ostream &stream, MPI_Comm ranks) {
        warn_unless_whole_job(ranks);

        /* With no room for this file, the output goes where the config says. */
        FILE *file = tmpfile();
        channel.flush_to(file ? fileno(file) : -1);
        if (!file)
            return stream;

        char piece[4096];
        rewind(file);
        while (size_t length = fread(piece, 1, sizeof piece, file))
            stream.write(piece, static_cast<std::streamsize>(length));

        fclose(file);
        return stream.flush();
    }

private:
    RANKTAP_MEMBER static void destroy(CollectiveOutputChannel *ended) { delete ended; }

    RANKTAP_MEMBER static void warn_unless_whole_job(MPI_Comm ranks) {
        int members = 0, job = 0;
        if (ranks != MPI_COMM_NULL)
            MPI_Comm_size(ranks, &members);
        MPI_Comm_size(MPI_COMM_WORLD, &job);

        if (members != job)
            ranktap_not_served("choice of a smaller communicator for collective_flush");
    }

    ChannelController channel;
};

/* The channel of a string with one config; or null, and the reason. */
RANKTAP_MEMBER inline std::pair<CollectiveOutputChannel::Pointer, std::string>
make_collective_output_channel(const char *config) {
    ConfigManager manager(config);
    ConfigManager::ChannelList channels = manager.get_all_channels();

    if (manager.error())
        return {nullptr, manager.error_msg()};
    if (channels.size() != 1)
        return {nullptr, "the string must name one config"};
    return {CollectiveOutputChannel::from(channels[0]), ""};
}

} // namespace cali
}

#endif
