# Sampling and call sites: the plug-in that names code, and their benchmarks.

$(call plugin,symbols,libdw@0.174 libelf,lib/modes/sampling/plugin/*.c)

# ThreadSanitizer calls this as a thread starts, before it is ready for instrumented code.
ifeq ($(SANITIZE),thread)
$(call objects,lib/modes/sampling/job/sampled_threads.c): SANITIZER_FLAGS :=
endif

.PHONY: bench-sampling
bench: bench-sampling
bench-sampling: all $(BUILD)/bench/sampling
	@test/bench/sampling $(abspath $(BUILD)/bench/sampling $(SHARED_LIBRARY))

# CASES is a pattern that selects some of them.
.PHONY: bench-findings
bench: bench-findings
bench-findings: all
	@MPICC=$(MPICC) MPICXX=$(MPICXX) MPIFC=$(MPIFC) MPIEXEC=$(MPIEXEC) \
	    $(PYTHON) test/bench/findings $(BUILD) '$(CASES)'

.PHONY: bench-diagnose
bench: bench-diagnose
bench-diagnose: all $(BUILD)/bench/diagnose
	@test/bench/diagnose $(MPIEXEC) $(abspath $(BUILD))
