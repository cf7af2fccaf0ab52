# libFuzzer targets. Each test/fuzz/fuzz_NAME.c is one: `make fuzz` runs all, `make fuzz-NAME` one.
# What they learn stays in $(FUZZ_BUILD)/corpus/, and a failing input in $(FUZZ_BUILD)/.

FUZZ_SECONDS ?= 600
# 0 draws a new one.
FUZZ_RANDOM_SEED ?= 0
FUZZ_CC ?= clang
FUZZ_BUILD := $(BUILD)/fuzz
FUZZERS := $(patsubst test/fuzz/fuzz_%.c,%,$(wildcard test/fuzz/fuzz_*.c))
# Each run starts from these. A corpus is only read, unless it is the first.
FUZZ_SEEDS_config := test/fuzz/configs
FUZZ_SEEDS_cali := test/samples test/fuzz/profiles
FUZZ_SEEDS_json := test/fuzz/json
FUZZ_SEEDS_journal := test/samples

.PHONY: fuzz fuzzers $(FUZZERS:%=fuzz-%)
fuzz: $(FUZZERS:%=fuzz-%)

fuzzers:
	@$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC='$(FUZZ_CC)' SANITIZE=address,undefined \
	    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' $(FUZZERS:%=$(FUZZ_BUILD)/fuzz_%)

$(BUILD)/fuzz_%: $(OBJ)/test/fuzz/fuzz_%.o $(OBJ)/test/fuzz/exercise.o $(CORE)
	$(call say,LINK)$(CC) $(LINK_FLAGS) -fsanitize=fuzzer $^ -o $@ $(call package_libraries,jansson) $(SYSTEM_LIBRARIES)

$(FUZZERS:%=fuzz-%): fuzz-%: fuzzers
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	$(FUZZ_BUILD)/fuzz_$* -max_total_time=$(FUZZ_SECONDS) -timeout=30 -rss_limit_mb=1024 -verbosity=0 \
	    -seed=$(FUZZ_RANDOM_SEED) -print_final_stats=1 -entropic_scale_per_exec_time=1 \
	    -dict=test/fuzz/$*.dict -artifact_prefix=$(FUZZ_BUILD)/$*- \
	    $(FUZZ_BUILD)/corpus/$* $(FUZZ_SEEDS_$*)
