/* C++: the manager of cali-manager.h. Copies share one manager, which ends with the last. */
#ifndef RANKTAP_CONFIG_MANAGER_H
#define RANKTAP_CONFIG_MANAGER_H

#include "ChannelController.h"

extern "C++" {
#include <memory>
#include <vector>

namespace cali {

class ConfigManager {
public:
    typedef std::map<std::string, std::string> argmap_t;
    typedef std::shared_ptr<ChannelController> ChannelPtr;
    typedef std::vector<ChannelPtr> ChannelList;

    RANKTAP_MEMBER ConfigManager()
        : shared(cali_ConfigManager_new(new cali_ConfigManager), destroy) {}
    RANKTAP_MEMBER explicit ConfigManager(const char *configs) : ConfigManager() { add(configs); }
    /* No moves, so that a manager that was moved from stays usable. */
    RANKTAP_MEMBER ConfigManager(const ConfigManager &) = default;
    RANKTAP_MEMBER ConfigManager &operator=(const ConfigManager &) = default;
    RANKTAP_MEMBER ~ConfigManager() = default;

    RANKTAP_MEMBER void add_config_spec(const char *json) {
        cali_ConfigManager_add_config_spec(handle(), json);
    }
    RANKTAP_MEMBER void add_option_spec(const char *json) {
        cali_ConfigManager_add_option_spec(handle(), json);
    }
    RANKTAP_MEMBER void load(const char *path) { ranktap_manager_load(handle(), path); }

    RANKTAP_MEMBER void set_default_parameter(const char *option, const char *value) {
        cali_ConfigManager_set_default_parameter(handle(), option, value);
    }
    RANKTAP_MEMBER void set_default_parameter_for_config(const char *config, const char *option,
                                                         const char *value) {
        cali_ConfigManager_set_default_parameter_for_config(handle(), config, option, value);
    }

    RANKTAP_MEMBER bool add(const char *configs) {
        cali_ConfigManager_add(handle(), configs);
        return !error();
    }
    RANKTAP_MEMBER bool add(const char *configs, argmap_t &extras) {
        const char *name, *value;
        ranktap_manager_add_with_extras(handle(), configs);
        for (size_t i = 0; ranktap_manager_extra(handle(), i, &name, &value); i++)
            extras.emplace(name, value);
        return !error();
    }

    RANKTAP_MEMBER bool error() const { return cali_ConfigManager_error(handle()); }
    RANKTAP_MEMBER std::string error_msg() const { return ranktap_manager_message(handle()); }

    /* The error that a string would give, or "". */
    RANKTAP_MEMBER static std::string check_config_string(const char *configs,
                                                          bool allow_extras = false) {
        return ConfigManager().check(configs, allow_extras);
    }
    RANKTAP_MEMBER std::string check(const char *configs, bool allow_extras = false) const {
        return ranktap_manager_check(handle(), configs, allow_extras);
    }

    RANKTAP_MEMBER void start() { cali_ConfigManager_start(handle()); }
    RANKTAP_MEMBER void stop() { cali_ConfigManager_stop(handle()); }
    RANKTAP_MEMBER void flush() { cali_ConfigManager_flush(handle()); }

    RANKTAP_MEMBER ChannelList get_all_channels() const {
        ChannelList channels;
        while (ranktap_manager_channel_name(handle(), channels.size()))
            channels.emplace_back(new ChannelController(shared, channels.size()),
                                  ChannelController::destroy);
        return channels;
    }
    /* The first one of that config, or null. */
    RANKTAP_MEMBER ChannelPtr get_channel(const char *config) const {
        for (const ChannelPtr &channel : get_all_channels()) {
            if (channel->name() == config)
                return channel;
        }
        return ChannelPtr();
    }

    RANKTAP_MEMBER std::vector<std::string> available_config_specs() const {
        std::vector<std::string> names;
        while (const char *name = ranktap_manager_config_name(handle(), names.size()))
            names.push_back(name);
        return names;
    }
    RANKTAP_MEMBER std::string get_description_for_spec(const char *config) const {
        return ranktap_manager_describe(handle(), config, false);
    }
    RANKTAP_MEMBER std::string get_documentation_for_spec(const char *config) const {
        return ranktap_manager_describe(handle(), config, true);
    }

    RANKTAP_MEMBER static std::vector<std::string> available_configs() {
        return ConfigManager().available_config_specs();
    }
    RANKTAP_MEMBER static std::vector<std::string> get_config_docstrings() {
        ConfigManager manager;
        std::vector<std::string> texts;
        for (const std::string &name : manager.available_config_specs())
            texts.push_back(manager.get_documentation_for_spec(name.c_str()));
        return texts;
    }

private:
    RANKTAP_MEMBER static void destroy(cali_ConfigManager *manager) {
        cali_ConfigManager_delete(manager);
        delete manager;
    }

    RANKTAP_MEMBER cali_ConfigManager *handle() const { return shared.get(); }

    std::shared_ptr<cali_ConfigManager> shared;
};

} // namespace cali
}

#endif
