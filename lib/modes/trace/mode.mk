# The plug-in that writes traces.

$(call plugin,trace,otf2@3.0,lib/modes/trace/plugin/*.c)

ifeq ($(call has_package,otf2@3.0),yes)
.PHONY: bench-tracing
bench: bench-tracing
bench-tracing: all $(BUILD)/bench/tracing
	@test/bench/tracing $(abspath $(BUILD)/bench/tracing $(SHARED_LIBRARY))
endif
