! The C functions behind caliper_mod.f90, which includes this file.
interface
    subroutine cali_init() bind(c, name="ranktap_cali_init")
    end subroutine
    subroutine cali_mpi_init() bind(c, name="ranktap_cali_mpi_init")
    end subroutine
    subroutine cali_flush(options) bind(c, name="ranktap_cali_flush")
        import
        integer(c_int), value :: options
    end subroutine
    subroutine c_end_scope() bind(c, name="ranktap_end_scope")
    end subroutine
    function c_length(text) bind(c, name="strlen")
        import
        type(c_ptr), value :: text
        integer(c_size_t) :: c_length
    end function
    subroutine c_begin_region(name) bind(c, name="ranktap_cali_begin_region")
        import
        character(kind=c_char), intent(in) :: name(*)
    end subroutine
    subroutine c_end_region(name) bind(c, name="ranktap_cali_end_region")
        import
        character(kind=c_char), intent(in) :: name(*)
    end subroutine
    subroutine c_begin_phase(name) bind(c, name="ranktap_cali_begin_phase")
        import
        character(kind=c_char), intent(in) :: name(*)
    end subroutine
    subroutine c_end_phase(name) bind(c, name="ranktap_cali_end_phase")
        import
        character(kind=c_char), intent(in) :: name(*)
    end subroutine
    subroutine c_begin_comm_region(name) bind(c, name="ranktap_cali_begin_comm_region")
        import
        character(kind=c_char), intent(in) :: name(*)
    end subroutine
    subroutine c_end_comm_region(name) bind(c, name="ranktap_cali_end_comm_region")
        import
        character(kind=c_char), intent(in) :: name(*)
    end subroutine
    subroutine c_set_string(name, val) bind(c, name="ranktap_cali_set_global_string_byname")
        import
        character(kind=c_char), intent(in) :: name(*), val(*)
    end subroutine
    subroutine c_config_set(name, val) bind(c, name="ranktap_cali_config_set")
        import
        character(kind=c_char), intent(in) :: name(*), val(*)
    end subroutine
    subroutine c_set_int(name, val) bind(c, name="ranktap_cali_set_global_int_byname")
        import
        character(kind=c_char), intent(in) :: name(*)
        integer(c_int), value :: val
    end subroutine
    subroutine c_set_double(name, val) bind(c, name="ranktap_cali_set_global_double_byname")
        import
        character(kind=c_char), intent(in) :: name(*)
        real(c_double), value :: val
    end subroutine
    function c_new(handle) bind(c, name="ranktap_cali_ConfigManager_new")
        import
        type(c_ptr) :: handle
        type(c_ptr) :: c_new
    end function
    function c_message(handle) bind(c, name="ranktap_manager_message")
        import
        type(c_ptr) :: handle
        type(c_ptr) :: c_message
    end function
    subroutine c_set_default(handle, option, val) &
            bind(c, name="ranktap_cali_ConfigManager_set_default_parameter")
        import
        type(c_ptr) :: handle
        character(kind=c_char), intent(in) :: option(*), val(*)
    end subroutine
    subroutine c_set_default_for_config(handle, config, option, val) &
            bind(c, name="ranktap_cali_ConfigManager_set_default_parameter_for_config")
        import
        type(c_ptr) :: handle
        character(kind=c_char), intent(in) :: config(*), option(*), val(*)
    end subroutine
    subroutine c_add(handle, config) bind(c, name="ranktap_cali_ConfigManager_add")
        import
        type(c_ptr) :: handle
        character(kind=c_char), intent(in) :: config(*)
    end subroutine
    subroutine c_start(handle) bind(c, name="ranktap_cali_ConfigManager_start")
        import
        type(c_ptr) :: handle
    end subroutine
    subroutine c_stop(handle) bind(c, name="ranktap_cali_ConfigManager_stop")
        import
        type(c_ptr) :: handle
    end subroutine
    subroutine c_flush(handle) bind(c, name="ranktap_cali_ConfigManager_flush")
        import
        type(c_ptr) :: handle
    end subroutine
    subroutine c_delete(handle) bind(c, name="ranktap_cali_ConfigManager_delete")
        import
        type(c_ptr) :: handle
    end subroutine
    function c_create_attribute(name, kind, properties) &
            bind(c, name="ranktap_cali_create_attribute")
        import
        character(kind=c_char), intent(in) :: name(*)
        integer(c_int), value :: kind, properties
        integer(c_int64_t) :: c_create_attribute
    end function
    function c_find_attribute(name) bind(c, name="ranktap_cali_find_attribute")
        import
        character(kind=c_char), intent(in) :: name(*)
        integer(c_int64_t) :: c_find_attribute
    end function
    function c_iteration_attribute(name) &
            bind(c, name="ranktap_cali_make_loop_iteration_attribute")
        import
        character(kind=c_char), intent(in) :: name(*)
        integer(c_int64_t) :: c_iteration_attribute
    end function
    subroutine cali_begin_int(attribute, val) bind(c, name="ranktap_cali_begin_int")
        import
        integer(c_int64_t), value :: attribute
        integer(c_int), value :: val
    end subroutine
    subroutine cali_begin_double(attribute, val) bind(c, name="ranktap_cali_begin_double")
        import
        integer(c_int64_t), value :: attribute
        real(c_double), value :: val
    end subroutine
    subroutine c_begin_text(attribute, val) bind(c, name="ranktap_cali_begin_string")
        import
        integer(c_int64_t), value :: attribute
        character(kind=c_char), intent(in) :: val(*)
    end subroutine
    subroutine cali_set_int(attribute, val) bind(c, name="ranktap_cali_set_int")
        import
        integer(c_int64_t), value :: attribute
        integer(c_int), value :: val
    end subroutine
    subroutine cali_set_double(attribute, val) bind(c, name="ranktap_cali_set_double")
        import
        integer(c_int64_t), value :: attribute
        real(c_double), value :: val
    end subroutine
    subroutine c_set_text(attribute, val) bind(c, name="ranktap_cali_set_string")
        import
        integer(c_int64_t), value :: attribute
        character(kind=c_char), intent(in) :: val(*)
    end subroutine
    subroutine cali_end(attribute) bind(c, name="ranktap_cali_end")
        import
        integer(c_int64_t), value :: attribute
    end subroutine
    subroutine c_add_option_spec(handle, json) &
            bind(c, name="ranktap_cali_ConfigManager_add_option_spec")
        import
        type(c_ptr) :: handle
        character(kind=c_char), intent(in) :: json(*)
    end subroutine
    subroutine c_add_config_spec(handle, json) &
            bind(c, name="ranktap_cali_ConfigManager_add_config_spec")
        import
        type(c_ptr) :: handle
        character(kind=c_char), intent(in) :: json(*)
    end subroutine
    function c_profile_new(handle) bind(c, name="ranktap_cali_BufferedRegionProfile_new")
        import
        type(c_ptr) :: handle
        type(c_ptr) :: c_profile_new
    end function
    subroutine c_profile_delete(handle) &
            bind(c, name="ranktap_cali_BufferedRegionProfile_delete")
        import
        type(c_ptr) :: handle
    end subroutine
    subroutine c_profile_start(handle) bind(c, name="ranktap_cali_BufferedRegionProfile_start")
        import
        type(c_ptr) :: handle
    end subroutine
    subroutine c_profile_stop(handle) bind(c, name="ranktap_cali_BufferedRegionProfile_stop")
        import
        type(c_ptr) :: handle
    end subroutine
    subroutine c_profile_clear(handle) bind(c, name="ranktap_cali_BufferedRegionProfile_clear")
        import
        type(c_ptr) :: handle
    end subroutine
    subroutine c_fetch_exclusive(handle) &
            bind(c, name="ranktap_cali_BufferedRegionProfile_fetch_exclusive_region_times")
        import
        type(c_ptr) :: handle
    end subroutine
    subroutine c_fetch_inclusive(handle) &
            bind(c, name="ranktap_cali_BufferedRegionProfile_fetch_inclusive_region_times")
        import
        type(c_ptr) :: handle
    end subroutine
    function c_total_profiling_time(handle) &
            bind(c, name="ranktap_cali_BufferedRegionProfile_total_profiling_time")
        import
        type(c_ptr) :: handle
        real(c_double) :: c_total_profiling_time
    end function
    function c_total_region_time(handle) &
            bind(c, name="ranktap_cali_BufferedRegionProfile_total_region_time")
        import
        type(c_ptr) :: handle
        real(c_double) :: c_total_region_time
    end function
    function c_region_time(handle, region) &
            bind(c, name="ranktap_cali_BufferedRegionProfile_region_time")
        import
        type(c_ptr) :: handle
        character(kind=c_char), intent(in) :: region(*)
        real(c_double) :: c_region_time
    end function
end interface
