# Reading traces, and the subcommands that do. They are programs of their own, which `ranktap` execs.

# Each program takes from the archive what it uses.
TRACE := $(OBJ)/trace.a
$(OBJ)/lib/tools/analyze/%.o: SOURCE_FLAGS += $(call package_flags,otf2)
$(TRACE): $(call objects,lib/tools/analyze/*.c)
	@rm -f $@
	$(call say,AR)$(AR) qcs $@ $^

# $(call subcommand,NAME,PACKAGES,SOURCES) builds lib/ranktap/ranktap-NAME where pkg-config has the packages.
define subcommand_rule
ifeq ($(call packaged_part,$(1),$(2)),yes)
PRODUCTS += $(BUILD)/$(LIB)/ranktap/ranktap-$(1)
PLUGIN_FLAGS += $(call package_flags,$(2))
$(call objects,$(3)): SOURCE_FLAGS += $(call package_flags,$(2))
$(BUILD)/$(LIB)/ranktap/ranktap-$(1): $(call objects,$(3) bin/usage.c bin/commands.c bin/arguments.c) $(TRACE) $(CORE)
	@mkdir -p $$(@D)
	$$(call say,LINK)$$(CC) $$(LINK_FLAGS) $$^ -o $$@ $(call package_libraries,$(2) jansson) $(SYSTEM_LIBRARIES)
endif
endef
subcommand = $(eval $(call subcommand_rule,$(1),$(2),$(3)))

$(call subcommand,analyze,otf2@3.0,bin/trace/analyze.c)
$(call subcommand,export,otf2@3.0,bin/trace/export.c)

# Tests and benchmarks make their traces with this.
TRACE_WRITER := $(BUILD)/test/write_trace
$(TRACE_WRITER): test/analysis/write_trace.c $(SETTINGS)
	@mkdir -p $(@D)
	$(call say,CC)$(CC) $(SOURCE_FLAGS) $(call package_flags,otf2) $(WARNINGS) -O2 $< -o $@ $(call package_libraries,otf2)

ifeq ($(call has_package,otf2@3.0),yes)
check-jobs: $(TRACE_WRITER)

.PHONY: bench-analysis
bench: bench-analysis
bench-analysis: all $(TRACE_WRITER)
	@test/bench/analysis $(abspath $(COMMAND) $(TRACE_WRITER))
endif
