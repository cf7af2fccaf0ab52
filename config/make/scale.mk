# Benchmarks of large jobs and of many profiles. CALI_QUERY names Caliper's, to measure beside ours.

SCALE := $(BUILD)/bench/scale

$(SCALE)/merge $(SCALE)/reporter: $(SCALE)/%: $(OBJ)/test/bench/scale/%.o \
        $(patsubst %,$(OBJ)/test/bench/scale/%.o,job move naming recorded) $(CORE)
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) $(LINK_FLAGS) $^ -o $@ $(SYSTEM_LIBRARIES)

$(SCALE)/memory: test/bench/scale/memory.c $(SHARED_LIBRARY) | all
	@mkdir -p $(@D)
	$(call say,CC)$(MPICC) -O2 $< -o $@ $(USE_RANKTAP)

$(SCALE)/stencil: test/bench/scale/stencil.c $(SHARED_LIBRARY) | all
	@mkdir -p $(@D)
	$(call say,CC)$(MPICC) -O2 -g -fopenmp $< -o $@ $(USE_RANKTAP) -lm

.PHONY: bench-scale
bench: bench-scale
bench-scale: all $(addprefix $(SCALE)/,memory merge reporter stencil)
	@test/bench/scale/run $(MPIEXEC) $(abspath $(BUILD) $(CALI_QUERY))
