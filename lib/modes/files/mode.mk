# Files: their benchmark.

# ThreadSanitizer calls this as a thread starts, before it is ready for instrumented code.
ifeq ($(SANITIZE),thread)
$(call objects,lib/modes/files/job/files.c): SANITIZER_FLAGS :=
endif

.PHONY: bench-files
bench: bench-files
bench-files: all $(BUILD)/bench/files
	@test/bench/files $(abspath $(BUILD)/bench/files $(SHARED_LIBRARY))
