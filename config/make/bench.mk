# The demo and the benchmarks.

.PHONY: demo bench bench-calls bench-instructions bench-frames bench-jobs
# Benchmarks must not share the cores, even under -j.
ifneq ($(filter bench%,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

USE_RANKTAP = $$(PKG_CONFIG_PATH=$(abspath $(BUILD))/$(LIB)/pkgconfig $(PKG_CONFIG) --cflags --libs ranktap)

$(BUILD)/demo/solver: share/examples/solver.c $(SETTINGS)
	@mkdir -p $(@D)
	$(MPICC) -O2 -g $< -o $@ -lm

demo: all $(BUILD)/demo/solver
	cd $(BUILD)/demo && $(MPIEXEC) -bind-to core -n 2 $(abspath $(COMMAND)) run -- ./solver
	$(COMMAND) report $(BUILD)/demo/run.cali

$(BUILD)/bench/skewed: test/mpi/skewed.c
$(BUILD)/bench/idle: test/bench/idle.c
$(BUILD)/bench/skewed $(BUILD)/bench/idle: $(PRODUCTS)
	@mkdir -p $(@D)
	$(call say,CC)$(MPICC) -O2 $(filter test/%,$^) -o $@ $(USE_RANKTAP)

$(BUILD)/bench/%: test/bench/%.c test/bench/batches.h $(SETTINGS)
	@mkdir -p $(@D)
	$(call say,CC)$(MPICC) $(SOURCE_FLAGS) $(WARNINGS) -O2 $< -o $@ -ldl

# PEERS lists other profilers' shared libraries, to measure beside ours.
bench: bench-calls bench-instructions bench-frames bench-jobs
bench-calls: all $(BUILD)/bench/overhead $(BUILD)/bench/idle
	@test/bench/calls $(abspath $(BUILD)/bench/overhead $(SHARED_LIBRARY) $(PEERS))
	@CALI_CONFIG= RANKTAP_CONFIG= $(BUILD)/bench/idle

bench-instructions: all $(BUILD)/bench/overhead
	@test/bench/instructions $(abspath $(BUILD)/bench/overhead $(SHARED_LIBRARY))

bench-frames: all
	@mkdir -p $(BUILD)/bench
	@$(CC) -O2 -D_GNU_SOURCE -shared -fPIC test/bench/mode_frames.c -o $(BUILD)/bench/mode_frames.so $(USE_RANKTAP)
	@$(CC) -O2 -D_GNU_SOURCE test/bench/mode_frames.c -o $(BUILD)/bench/mode_frames $(USE_RANKTAP) -ldl
	@cd $(BUILD)/bench && RANKTAP_PLUGIN_PATH=. RANKTAP_CONFIG='spot(output=/dev/null,mode_frames)' \
	    ./mode_frames ./mode_frames.so

bench-jobs: all $(BUILD)/bench/pingpong $(BUILD)/bench/skewed $(BUILD)/demo/solver
	@test/bench/jobs $(MPIEXEC) $(abspath $(BUILD))

# Debian builds these applications for Open MPI.
.PHONY: bench-applications
bench: bench-applications
bench-applications: all
	@MPIEXEC=$(or $(call on_path,mpiexec.openmpi),$(MPIEXEC)) $(PYTHON) test/bench/applications $(BUILD) '$(CASES)'
