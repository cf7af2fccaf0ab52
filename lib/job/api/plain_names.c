/* Caliper's own symbols, for code that was not compiled with our headers: code built with the real
 * Caliper, and code that finds functions by name. Each call goes to the real Caliper if that is in
 * the process, and else to ours. plain_regions.c has those that go to both. */
#include "job/session/real_caliper.h"

#include <caliper/cali-manager.h>
#include <caliper/cali_datatracker.h>

void cali_mpi_init(void); /* Its header needs mpi.h. */

/* The two libraries' types differ, so arguments and results pass through as the registers that they
 * come in. No function has more than these. */
typedef uintptr_t word;
typedef struct {
    word low, high;
} two_words;
typedef two_words any_call(word a, word b, word c, word d, word e, word f, double real);

#define FORWARDER(wrapper, symbol, ours, looks_again)                                    \
    EXPORT any_call wrapper __asm__(symbol);                                             \
    two_words wrapper(word a, word b, word c, word d, word e, word f, double real) {     \
        static void *found;                                                              \
        if (looks_again)                                                                 \
            real_caliper_look();                                                         \
        void *target = real_caliper_function(&found, symbol);                            \
        return ((any_call *)(target ? target : (void *)(ours)))(a, b, c, d, e, f, real); \
    }

/* Quoted or pasted, `name` is Caliper's. Alone, our header turns it into ours. */
#define PLAIN(name) FORWARDER(plain_##name, #name, name, false)
/* A Caliper that dlopen brings calls one of these as it loads, or its user does before any other.
 */
#define PLAIN_FIRST(name) FORWARDER(plain_##name, #name, name, true)

PLAIN(cali_ConfigManager_add)
PLAIN(cali_ConfigManager_add_config_spec)
PLAIN(cali_ConfigManager_add_option_spec)
PLAIN(cali_ConfigManager_delete)
PLAIN(cali_ConfigManager_error)
PLAIN(cali_ConfigManager_flush)
PLAIN_FIRST(cali_ConfigManager_new)
PLAIN(cali_ConfigManager_set_default_parameter)
PLAIN(cali_ConfigManager_set_default_parameter_for_config)
PLAIN(cali_ConfigManager_start)
PLAIN(cali_ConfigManager_stop)
PLAIN(cali_activate_channel)
PLAIN(cali_attribute_name)
PLAIN(cali_attribute_properties)
PLAIN(cali_attribute_type)
PLAIN(cali_begin)
PLAIN(cali_begin_byname)
PLAIN(cali_begin_double)
PLAIN(cali_begin_double_byname)
PLAIN(cali_begin_int_byname)
PLAIN(cali_begin_string_byname)
PLAIN(cali_caliper_version)
PLAIN(cali_channel_flush)
PLAIN(cali_channel_get)
PLAIN(cali_channel_is_active)
PLAIN(cali_channel_pull_snapshot)
PLAIN(cali_channel_push_snapshot)
PLAIN(cali_config_allow_read_env)
PLAIN_FIRST(cali_config_preset)
PLAIN_FIRST(cali_config_set)
PLAIN(cali_configset_set)
PLAIN(cali_create_attribute)
PLAIN(cali_create_attribute_with_metadata)
PLAIN(cali_create_channel)
PLAIN(cali_create_configset)
PLAIN(cali_datatracker_track)
PLAIN(cali_datatracker_track_dimensional)
PLAIN(cali_datatracker_untrack)
PLAIN(cali_deactivate_channel)
PLAIN(cali_delete_channel)
PLAIN(cali_delete_configset)
PLAIN(cali_end_byname)
PLAIN(cali_find_all_in_snapshot)
PLAIN(cali_find_attribute)
PLAIN(cali_find_first_in_snapshot)
PLAIN(cali_flush)
PLAIN(cali_get)
PLAIN(cali_get_current_region_or)
PLAIN_FIRST(cali_init)
PLAIN(cali_is_initialized)
PLAIN(cali_make_loop_iteration_attribute)
PLAIN_FIRST(cali_make_variant)
PLAIN_FIRST(cali_mpi_init)
PLAIN(cali_push_snapshot)
PLAIN(cali_set)
PLAIN(cali_set_double)
PLAIN(cali_set_double_byname)
PLAIN(cali_set_int)
PLAIN(cali_set_int_byname)
PLAIN(cali_set_string)
PLAIN(cali_set_string_byname)
PLAIN(cali_unpack_snapshot)
