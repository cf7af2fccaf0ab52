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

    integer(c_int), parameter, public :: cali_flush_clear_buffers = 1

    type, public :: ConfigManager
        private
        type(c_ptr) :: handle = c_null_ptr
    contains
        procedure :: set_default_parameter => manager_set_default
        procedure :: set_default_parameter_for_config => manager_set_default_for_config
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
    end interface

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

end module
