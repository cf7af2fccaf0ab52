.PHONY: bench-groups
bench: bench-groups
bench-groups: all $(BUILD)/bench/overhead
	@test/bench/groups $(abspath $(BUILD)/bench/overhead $(SHARED_LIBRARY))
