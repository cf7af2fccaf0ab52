program regions
    use caliper_mod
    implicit none
    type(ConfigManager) :: manager
    type(ScopeAnnotation) :: scope
    type(BufferedRegionProfile) :: times
    type(Annotation) :: stage
    integer(cali_id_t) :: loop, step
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

    times = BufferedRegionProfile_new()
    call times%start
    stage = Annotation("stage", cali_attr_nested)
    loop = cali_find_attribute("loop")
    step = cali_make_loop_iteration_attribute("steps")
    call stage%begin("late")
    call cali_begin_string(loop, "steps ")
    call cali_begin_int(step, 1)
    call cali_end(step)
    call cali_end(loop)
    call stage%end
    call times%fetch_inclusive_region_times
    if (times%region_time("late") <= 0 .or. times%region_time("solve") > 0) error stop
    call times%delete

    call manager%flush
    call ConfigManager_delete(manager)
end program
