# Sampling and call sites: the plug-in that names code, and their benchmark.

$(call plugin,symbols,libdw libelf,lib/modes/sampling/plugin/*.c)

.PHONY: bench-sampling
bench: bench-sampling
bench-sampling: all $(BUILD)/bench/sampling
	@test/bench/sampling $(abspath $(BUILD)/bench/sampling $(SHARED_LIBRARY))
