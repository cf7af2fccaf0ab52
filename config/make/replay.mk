# `ranktap replay`, and `ranktap calibrate`, which is the one program that links MPI.

$(call subcommand,replay,otf2@3.0 simgrid@3.32,bin/replay/*.c lib/tools/replay/*.c lib/tools/replay/smpi/*.c)

# The parts that need neither a trace nor SimGrid.
NETWORK_OBJECTS := $(call objects,$(addprefix lib/tools/replay/,items.c network.c) lib/tools/analyze/quantity.c \
                                  lib/tools/calibrate/fit.c)

# $(call calibrate_rules,NAME,FOLDER). MPI's compiler only links it.
define calibrate_rules
$(2)/calibrate/%.o: %.c $(SETTINGS) | $(MODE_LIST)
	@mkdir -p $$(@D)
	$$(call say,CC)$$(COMPILE_$(1)) -c $$< -o $$@

PRODUCTS += $(call backend_folder,$(1))/ranktap-calibrate
$(call backend_folder,$(1))/ranktap-calibrate: $(2)/calibrate/bin/calibrate/main.o \
        $(2)/calibrate/lib/tools/calibrate/measure.o $(NETWORK_OBJECTS) $(OBJ)/bin/usage.o $(OBJ)/bin/commands.o $(CORE)
	@mkdir -p $$(@D)
	$$(call say,LINK)$(MPICC_$(1)) -Wl,--gc-sections $(SANITIZER_FLAGS) $(LDFLAGS) $$^ -o $$@ \
	    -Wl,--as-needed $(call package_libraries,jansson) $(SYSTEM_LIBRARIES) -lpthread
endef

ifeq ($(call part,calibrate,yes),yes)
$(foreach name,$(BACKENDS),$(eval $(call calibrate_rules,$(name),$(BUILD)/mpi/$(name))))
endif

$(BUILD)/test/unit/replay/test_network: $(NETWORK_OBJECTS)
$(BUILD)/test/unit/replay/test_network: private SYSTEM_LIBRARIES += $(CORE)

ifeq ($(call has_package,otf2@3.0 simgrid@3.32),yes)
.PHONY: bench-replay bench-reality
bench: bench-replay
bench-replay: all $(TRACE_WRITER)
	@test/bench/replay $(COMMAND) $(TRACE_WRITER)

# Apart from `bench`, since it needs a machine that does nothing else.
bench-reality: all $(BUILD)/bench/exchanges
	@test/bench/reality $(MPIEXEC) $(abspath $(COMMAND) $(BUILD)/bench/exchanges)
endif
