# The benchmark of frameworks' phases.

.PHONY: bench-phases
bench: bench-phases
bench-phases: all $(BUILD)/bench/phases
	@echo "A brief Kokkos kernel, and its cost in clock pairs"
	@for option in diagnose profile.kokkos; do \
	    $(COMMAND) run -c "spot(output=/dev/null,$$option)" -- $(BUILD)/bench/phases $$option; done
