# The benchmark of frameworks' phases.

.PHONY: bench-phases
bench: bench-phases
bench-phases: all $(BUILD)/bench/phases
	@echo "A brief Kokkos kernel, and its cost in clock pairs"
	@$(COMMAND) run -c 'spot(output=/dev/null,diagnose)' -- $(BUILD)/bench/phases
