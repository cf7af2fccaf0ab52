program regions
    use caliper_mod
    implicit none
    type(ConfigManager) :: manager
    type(ScopeAnnotation) :: scope
    character(40) :: padded = "solve"

    manager = ConfigManager_new()
    call manager%set_default_parameter("output", "run.cali  ")
    call manager%add("spot(tpyo)")
    if (manager%error()) print "(a)", manager%error_msg()
    call manager%start
    call cali_set_global_int_byname("cells ", 12)
    call cali_begin_phase("main")
    call cali_begin_region(padded)
    scope = ScopeAnnotation_begin("inner")
    call ScopeAnnotation_end(scope)
    call cali_end_region("solve")
    call cali_end_phase("main")
    call manager%flush
    call ConfigManager_delete(manager)
end program
