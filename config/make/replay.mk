# `ranktap replay`, and `ranktap calibrate`, which is the one program that links MPI.

$(call subcommand,replay,otf2 simgrid,bin/replay/*.c lib/tools/replay/*.c lib/tools/replay/smpi/*.c)

# The parts that need neither a trace nor SimGrid.
NETWORK_OBJECTS := $(call objects,$(addprefix lib/tools/replay/,items.c network.c) lib/tools/analyze/quantity.c \
                                  lib/tools/calibrate/fit.c)
CALIBRATE_OBJECTS := $(call objects,bin/calibrate/*.c lib/tools/calibrate/measure.c)

$(CALIBRATE_OBJECTS): $(OBJ)/%.o: %.c $(SETTINGS)
	@mkdir -p $(@D)
	$(call say,CC)$(MPICC) $(COMPILE_FLAGS) -c $< -o $@

ifeq ($(call part,calibrate,yes),yes)
PRODUCTS += $(BUILD)/$(LIB)/ranktap/ranktap-calibrate
endif
$(BUILD)/$(LIB)/ranktap/ranktap-calibrate: $(CALIBRATE_OBJECTS) $(NETWORK_OBJECTS) $(OBJ)/bin/usage.o $(OBJ)/bin/commands.o $(CORE)
	@mkdir -p $(@D)
	$(call say,LINK)$(MPICC) $(LINK_FLAGS) $^ -o $@ $(SYSTEM_LIBRARIES)

$(BUILD)/test/unit/replay/test_network: $(NETWORK_OBJECTS)
$(BUILD)/test/unit/replay/test_network: private SYSTEM_LIBRARIES += $(CORE)

ifeq ($(call has_package,otf2 simgrid),yes)
.PHONY: bench-replay bench-reality
bench: bench-replay
bench-replay: all $(TRACE_WRITER)
	@test/bench/replay $(COMMAND) $(TRACE_WRITER)

# Apart from `bench`, since it needs a machine that does nothing else.
bench-reality: all $(BUILD)/bench/exchanges
	@test/bench/reality $(MPIEXEC) $(abspath $(COMMAND) $(BUILD)/bench/exchanges)
endif
