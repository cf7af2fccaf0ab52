! Annotations for Fortran, under the names of Caliper's module. Trailing blanks are trimmed.
! For another compiler than ranktap was built with, compile this file into the program.
module caliper_mod
    use, intrinsic :: iso_c_binding
    implicit none
    private

    public :: cali_begin_region, cali_end_region, cali_begin_phase, cali_end_phase
    public :: cali_begin_comm_region, cali_end_comm_region
    public :: cali_set_global_string_byname, cali_set_global_int_byname
    public :: cali_set_global_double_byname
    public :: cali_config_set, cali_config_preset, cali_init, cali_mpi_init, cali_flush
    public :: ConfigManager_new, ScopeAnnotation_begin
    public :: cali_create_attribute, cali_find_attribute, cali_make_loop_iteration_attribute
    public :: cali_begin_int, cali_begin_double, cali_begin_string, cali_end
    public :: cali_set_int, cali_set_double, cali_set_string
    public :: cali_begin_int_byname, cali_begin_string_byname, cali_end_byname

    ! As in cali_types.h and cali_definitions.h.
    integer, parameter, public :: cali_id_t = c_int64_t
    integer(c_int), parameter, public :: cali_flush_clear_buffers = 1
    integer(c_int), parameter, public :: &
        cali_type_inv = 0, cali_type_usr = 1, cali_type_int = 2, cali_type_uint = 3, &
        cali_type_string = 4, cali_type_addr = 5, cali_type_double = 6, cali_type_bool = 7, &
        cali_type_type = 8, cali_type_ptr = 9
    integer(c_int), parameter, public :: &
        cali_attr_default = 0, cali_attr_asvalue = 1, cali_attr_nomerge = 2, &
        cali_attr_scope_process = 12, cali_attr_scope_thread = 20, cali_attr_scope_task = 24, &
        cali_attr_skip_events = 64, cali_attr_hidden = 128, cali_attr_nested = 256, &
        cali_attr_global = 512, cali_attr_unaligned = 1024, cali_attr_aggregatable = 2048

    type, public :: ConfigManager
        private
        type(c_ptr) :: handle = c_null_ptr
    contains
        procedure :: set_default_parameter => manager_set_default
        procedure :: set_default_parameter_for_config => manager_set_default_for_config
        procedure :: add_option_spec => manager_add_option_spec
        procedure :: add_config_spec => manager_add_config_spec
        procedure :: add => manager_add
        procedure :: error => manager_error
        procedure :: error_msg => manager_error_msg
        procedure :: start => manager_start
        procedure :: stop => manager_stop
        procedure :: flush => manager_flush
        procedure :: delete => manager_delete
    end type

    interface ConfigManager
        module procedure ConfigManager_new
    end interface

    type, public :: ScopeAnnotation
        private
        logical :: open = .false.
    contains
        procedure :: end => scope_end
    end type

    interface ScopeAnnotation
        module procedure ScopeAnnotation_begin
    end interface

    public :: ConfigManager_delete, ScopeAnnotation_end
    interface ConfigManager_delete
        module procedure manager_delete
    end interface
    interface ScopeAnnotation_end
        module procedure scope_end
    end interface

    type, public :: Annotation
        private
        integer(cali_id_t) :: attribute = -1
    contains
        procedure :: begin_int => annotation_begin_int
        procedure :: begin_string => annotation_begin_string
        procedure :: set_int => annotation_set_int
        procedure :: set_string => annotation_set_string
        procedure :: end => annotation_end
        procedure :: delete => annotation_delete
        generic :: begin => begin_int, begin_string
        generic :: set => set_int, set_string
    end type

    public :: annotation_new, annotation_new_with_properties, annotation_delete, annotation_end
    public :: annotation_begin, annotation_set
    interface Annotation
        module procedure annotation_new, annotation_new_with_properties
    end interface
    interface annotation_begin
        module procedure annotation_begin_int, annotation_begin_string
    end interface
    interface annotation_set
        module procedure annotation_set_int, annotation_set_string
    end interface

    type, public :: BufferedRegionProfile
        private
        type(c_ptr) :: handle = c_null_ptr
    contains
        procedure :: start => profile_start
        procedure :: stop => profile_stop
        procedure :: clear => profile_clear
        procedure :: fetch_exclusive_region_times => profile_fetch_exclusive
        procedure :: fetch_inclusive_region_times => profile_fetch_inclusive
        procedure :: total_profiling_time => profile_total_profiling_time
        procedure :: total_region_time => profile_total_region_time
        procedure :: region_time => profile_region_time
        procedure :: delete => BufferedRegionProfile_delete
    end type

    public :: BufferedRegionProfile_new, BufferedRegionProfile_delete
    interface BufferedRegionProfile
        module procedure BufferedRegionProfile_new
    end interface

    include "c_functions.inc"

contains

    pure function c_text(text)
        character(*), intent(in) :: text
        character(len(text) + 1, kind=c_char) :: c_text
        c_text = text
        c_text(len_trim(text) + 1:len_trim(text) + 1) = c_null_char
    end function

    subroutine cali_begin_region(name)
        character(*), intent(in) :: name
        call c_begin_region(c_text(name))
    end subroutine

    subroutine cali_end_region(name)
        character(*), intent(in) :: name
        call c_end_region(c_text(name))
    end subroutine

    subroutine cali_begin_phase(name)
        character(*), intent(in) :: name
        call c_begin_phase(c_text(name))
    end subroutine

    subroutine cali_end_phase(name)
        character(*), intent(in) :: name
        call c_end_phase(c_text(name))
    end subroutine

    subroutine cali_begin_comm_region(name)
        character(*), intent(in) :: name
        call c_begin_comm_region(c_text(name))
    end subroutine

    subroutine cali_end_comm_region(name)
        character(*), intent(in) :: name
        call c_end_comm_region(c_text(name))
    end subroutine

    subroutine cali_set_global_string_byname(name, val)
        character(*), intent(in) :: name, val
        call c_set_string(c_text(name), c_text(val))
    end subroutine

    subroutine cali_config_set(name, val)
        character(*), intent(in) :: name, val
        call c_config_set(c_text(name), c_text(val))
    end subroutine

    subroutine cali_config_preset(name, val)
        character(*), intent(in) :: name, val
        call c_config_set(c_text(name), c_text(val))
    end subroutine

    subroutine cali_set_global_int_byname(name, val)
        character(*), intent(in) :: name
        integer(c_int), intent(in) :: val
        call c_set_int(c_text(name), val)
    end subroutine

    subroutine cali_set_global_double_byname(name, val)
        character(*), intent(in) :: name
        real(c_double), intent(in) :: val
        call c_set_double(c_text(name), val)
    end subroutine

    function cali_create_attribute(name, type, prop) result(attribute)
        character(*), intent(in) :: name
        integer(c_int), intent(in) :: type, prop
        integer(cali_id_t) :: attribute
        attribute = c_create_attribute(c_text(name), type, prop)
    end function

    function cali_find_attribute(name) result(attribute)
        character(*), intent(in) :: name
        integer(cali_id_t) :: attribute
        attribute = c_find_attribute(c_text(name))
    end function

    function cali_make_loop_iteration_attribute(name) result(attribute)
        character(*), intent(in) :: name
        integer(cali_id_t) :: attribute
        attribute = c_iteration_attribute(c_text(name))
    end function

    subroutine cali_begin_string(attribute, val)
        integer(cali_id_t), intent(in) :: attribute
        character(*), intent(in) :: val
        call c_begin_text(attribute, c_text(val))
    end subroutine

    subroutine cali_set_string(attribute, val)
        integer(cali_id_t), intent(in) :: attribute
        character(*), intent(in) :: val
        call c_set_text(attribute, c_text(val))
    end subroutine

    subroutine cali_begin_int_byname(name, val)
        character(*), intent(in) :: name
        integer(c_int), intent(in) :: val
        call cali_begin_int(cali_create_attribute(name, cali_type_int, cali_attr_default), val)
    end subroutine

    subroutine cali_begin_string_byname(name, val)
        character(*), intent(in) :: name, val
        call cali_begin_string(cali_create_attribute(name, cali_type_string, cali_attr_default), &
                               val)
    end subroutine

    subroutine cali_end_byname(name)
        character(*), intent(in) :: name
        call cali_end(cali_find_attribute(name))
    end subroutine

    function ConfigManager_new() result(manager)
        type(ConfigManager) :: manager
        type(c_ptr) :: same
        same = c_new(manager%handle)
    end function

    function manager_error_msg(manager) result(message)
        class(ConfigManager) :: manager
        character(:), allocatable :: message
        character(kind=c_char), pointer :: letters(:)
        type(c_ptr) :: text
        integer :: i
        text = c_message(manager%handle)
        call c_f_pointer(text, letters, [c_length(text)])
        allocate (character(size(letters)) :: message)
        do i = 1, size(letters)
            message(i:i) = letters(i)
        end do
    end function

    logical function manager_error(manager)
        class(ConfigManager) :: manager
        manager_error = c_length(c_message(manager%handle)) > 0
    end function

    subroutine manager_set_default(manager, option, val)
        class(ConfigManager) :: manager
        character(*), intent(in) :: option, val
        call c_set_default(manager%handle, c_text(option), c_text(val))
    end subroutine

    subroutine manager_set_default_for_config(manager, config, option, val)
        class(ConfigManager) :: manager
        character(*), intent(in) :: config, option, val
        call c_set_default_for_config(manager%handle, c_text(config), c_text(option), c_text(val))
    end subroutine

    subroutine manager_add_option_spec(manager, spec)
        class(ConfigManager) :: manager
        character(*), intent(in) :: spec
        call c_add_option_spec(manager%handle, c_text(spec))
    end subroutine

    subroutine manager_add_config_spec(manager, spec)
        class(ConfigManager) :: manager
        character(*), intent(in) :: spec
        call c_add_config_spec(manager%handle, c_text(spec))
    end subroutine

    subroutine manager_add(manager, config)
        class(ConfigManager) :: manager
        character(*), intent(in) :: config
        call c_add(manager%handle, c_text(config))
    end subroutine

    subroutine manager_start(manager)
        class(ConfigManager) :: manager
        call c_start(manager%handle)
    end subroutine

    subroutine manager_stop(manager)
        class(ConfigManager) :: manager
        call c_stop(manager%handle)
    end subroutine

    subroutine manager_flush(manager)
        class(ConfigManager) :: manager
        call c_flush(manager%handle)
    end subroutine

    subroutine manager_delete(manager)
        class(ConfigManager) :: manager
        call c_delete(manager%handle)
    end subroutine

    function ScopeAnnotation_begin(name) result(scope)
        character(*), intent(in) :: name
        type(ScopeAnnotation) :: scope
        call cali_begin_region(name)
        scope%open = .true.
    end function

    subroutine scope_end(scope)
        class(ScopeAnnotation) :: scope
        if (scope%open) call c_end_scope()
        scope%open = .false.
    end subroutine

    function annotation_new(key) result(marker)
        character(*), intent(in) :: key
        type(Annotation) :: marker
        marker = annotation_new_with_properties(key, cali_attr_default)
    end function

    function annotation_new_with_properties(key, properties) result(marker)
        character(*), intent(in) :: key
        integer(c_int), intent(in) :: properties
        type(Annotation) :: marker
        marker%attribute = cali_create_attribute(key, cali_type_inv, properties)
    end function

    subroutine annotation_begin_int(marker, val)
        class(Annotation) :: marker
        integer(c_int), intent(in) :: val
        call cali_begin_int(marker%attribute, val)
    end subroutine

    subroutine annotation_begin_string(marker, val)
        class(Annotation) :: marker
        character(*), intent(in) :: val
        call cali_begin_string(marker%attribute, val)
    end subroutine

    subroutine annotation_set_int(marker, val)
        class(Annotation) :: marker
        integer(c_int), intent(in) :: val
        call cali_set_int(marker%attribute, val)
    end subroutine

    subroutine annotation_set_string(marker, val)
        class(Annotation) :: marker
        character(*), intent(in) :: val
        call cali_set_string(marker%attribute, val)
    end subroutine

    subroutine annotation_end(marker)
        class(Annotation) :: marker
        call cali_end(marker%attribute)
    end subroutine

    subroutine annotation_delete(marker)
        class(Annotation) :: marker
        marker%attribute = -1
    end subroutine

    function BufferedRegionProfile_new() result(profile)
        type(BufferedRegionProfile) :: profile
        type(c_ptr) :: same
        same = c_profile_new(profile%handle)
    end function

    subroutine BufferedRegionProfile_delete(profile)
        class(BufferedRegionProfile) :: profile
        call c_profile_delete(profile%handle)
    end subroutine

    subroutine profile_start(profile)
        class(BufferedRegionProfile) :: profile
        call c_profile_start(profile%handle)
    end subroutine

    subroutine profile_stop(profile)
        class(BufferedRegionProfile) :: profile
        call c_profile_stop(profile%handle)
    end subroutine

    subroutine profile_clear(profile)
        class(BufferedRegionProfile) :: profile
        call c_profile_clear(profile%handle)
    end subroutine

    subroutine profile_fetch_exclusive(profile)
        class(BufferedRegionProfile) :: profile
        call c_fetch_exclusive(profile%handle)
    end subroutine

    subroutine profile_fetch_inclusive(profile)
        class(BufferedRegionProfile) :: profile
        call c_fetch_inclusive(profile%handle)
    end subroutine

    function profile_total_profiling_time(profile) result(seconds)
        class(BufferedRegionProfile) :: profile
        real(c_double) :: seconds
        seconds = c_total_profiling_time(profile%handle)
    end function

    function profile_total_region_time(profile) result(seconds)
        class(BufferedRegionProfile) :: profile
        real(c_double) :: seconds
        seconds = c_total_region_time(profile%handle)
    end function

    function profile_region_time(profile, region) result(seconds)
        class(BufferedRegionProfile) :: profile
        character(*), intent(in) :: region
        real(c_double) :: seconds
        seconds = c_region_time(profile%handle, c_text(region))
    end function

end module
