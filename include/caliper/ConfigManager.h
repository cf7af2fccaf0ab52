/* C++: the manager of cali-manager.h. Copies share one manager, which ends with the last. */
#ifndef RANKTAP_CONFIG_MANAGER_H
#define RANKTAP_CONFIG_MANAGER_H

#include "cali-manager.h"

extern "C++" {
#include <memory>
#include <vector>

namespace cali {

class ConfigManager {
public:
    typedef std::map<std::string, std::string> argmap_t;

    RANKTAP_MEMBER ConfigManager() : shared(std::make_shared<Owner>()) {}
    RANKTAP_MEMBER explicit ConfigManager(const char *configs) : ConfigManager() { add(configs); }
    /* No moves, so that a manager that was moved from stays usable. */
    RANKTAP_MEMBER ConfigManager(const ConfigManager &) = default;
    RANKTAP_MEMBER ConfigManager &operator=(const ConfigManager &) = default;
    RANKTAP_MEMBER ~ConfigManager() = default;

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
        ConfigManager trial;
        (allow_extras ? ranktap_manager_add_with_extras : cali_ConfigManager_add)(trial.handle(),
                                                                                  configs);
        return trial.error_msg();
    }
    RANKTAP_MEMBER std::string check(const char *configs, bool allow_extras = false) const {
        return check_config_string(configs, allow_extras);
    }

    RANKTAP_MEMBER void start() { cali_ConfigManager_start(handle()); }
    RANKTAP_MEMBER void stop() { cali_ConfigManager_stop(handle()); }
    RANKTAP_MEMBER void flush() { cali_ConfigManager_flush(handle()); }

    /* Not served. */
    RANKTAP_MEMBER void add_config_spec(const char *json) {
        cali_ConfigManager_add_config_spec(handle(), json);
    }
    RANKTAP_MEMBER void add_option_spec(const char *json) {
        cali_ConfigManager_add_option_spec(handle(), json);
    }

private:
    struct Owner {
        cali_ConfigManager manager;
        Owner() { cali_ConfigManager_new(&manager); }
        ~Owner() { cali_ConfigManager_delete(&manager); }
    };

    RANKTAP_MEMBER cali_ConfigManager *handle() const { return &shared->manager; }

    std::shared_ptr<Owner> shared;
};

} // namespace cali
}

#endif
