# The benchmark of watching calls, and of a report on many journals.

$(BUILD)/bench/hung_journals: $(OBJ)/test/bench/hung_journals.o $(CORE)
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) $(LINK_FLAGS) $^ -o $@ $(SYSTEM_LIBRARIES)

$(BUILD)/bench/hung_ring: test/bench/hung_ring.c $(SETTINGS)
	@mkdir -p $(@D)
	$(call say,CC)$(MPICC) -O2 -g $< -o $@ -lm

.PHONY: bench-hangs
bench: bench-hangs
bench-hangs: all $(addprefix $(BUILD)/bench/,overhead hung_journals hung_ring)
	@test/bench/hangs $(MPIEXEC) $(abspath $(BUILD) $(SHARED_LIBRARY))

# ThreadSanitizer calls these as a thread starts, before it is ready for instrumented code.
ifeq ($(SANITIZE),thread)
$(call objects,$(addprefix lib/modes/hangs/job/,hangs.c crash_notes.c parked.c)): SANITIZER_FLAGS :=
endif
