# The library, the command and the plug-ins.

OBJ := $(BUILD)/obj
GENERATED := $(BUILD)/generated

WARNINGS := $(call known_flags,-Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes -Wformat=2 \
                               -Wvla -Wpointer-arith -Wundef)
# gcc before 9 misreads nested designators.
WARNINGS += $(if $(filter 7 7.% 8 8.%,$(shell $(CC) -dumpversion)),-Wno-missing-field-initializers)
SOURCE_FLAGS := -std=c11 -D_GNU_SOURCE -DRANKTAP_VERSION='"$(VERSION)"' -Ilib -Iinclude \
                -I$(GENERATED) $(call package_flags,jansson)
# SANITIZE=address,undefined or thread; use a BUILD of its own.
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
CODE_FLAGS := $(call known_flags,-fPIC -fvisibility=hidden -fno-plt -ffunction-sections -fdata-sections)
# Link-time optimisation cannot see through the joined objects and assembly that are built here.
USER_FLAGS := $(filter-out -flto% -ffat-lto-objects,$(CFLAGS))
COMPILE_FLAGS = $(SOURCE_FLAGS) $(WARNINGS) $(CODE_FLAGS) -MMD -MP $(SANITIZER_FLAGS) $(CPPFLAGS) $(USER_FLAGS)
LINK_FLAGS = -pthread -Wl,--gc-sections $(SANITIZER_FLAGS) $(USER_FLAGS) $(LDFLAGS)
# glibc before 2.34 has timers in librt.
SYSTEM_LIBRARIES := -ldl -lm -lrt

# V=1 shows whole commands.
say = $(if $(V),,@echo '  $(1) $(@:$(BUILD)/%=%)';)
objects = $(patsubst %.c,$(OBJ)/%.o,$(wildcard $(1)))

include config/make/modes.mk

# All that needs no MPI and no running job. Each program takes from the archive what it uses.
CORE := $(OBJ)/core.a
CORE_FOLDERS := base os spec profile cali journal table summary tools/report tools/report/*
CORE_OBJECTS := $(call objects,$(CORE_FOLDERS:%=lib/%/*.c) $(MODE_SHARED_SOURCES))
JOB_OBJECTS := $(call objects,$(filter-out lib/job/mpi/%,$(wildcard lib/job/*/*.c)) $(MODE_JOB_SOURCES))
# What would change the symbols that a static program links, or serves only a preloaded library.
SHARED_ONLY := %/getenv_wrapper.o %/job/exported.o %/thread_wrappers.o %/dlclose_wrapper.o \
    %/asan_options.o
# These are compiled again for the archive, with RANKTAP_STATIC.
TWO_FORMS := $(filter %/stream_wrappers.o %/backends/backends.o %/backends/exported.o,$(JOB_OBJECTS))
ARCHIVE_OBJECTS := $(filter-out $(SHARED_ONLY) $(TWO_FORMS),$(JOB_OBJECTS)) $(TWO_FORMS:.o=-static.o)
BACKEND_LIST := $(GENERATED)/backend_list.h

COMMAND := $(BUILD)/bin/ranktap
SHARED_LIBRARY := $(BUILD)/$(LIB)/libranktap.so.0
PRODUCTS := $(SHARED_LIBRARY) $(COMMAND) $(BUILD)/$(LIB)/ranktap/keep.o

# Changes only when the compiler or its flags do.
SETTINGS := $(OBJ)/settings
$(SETTINGS): export settings := $(CC) $(COMPILE_FLAGS) $(LINK_FLAGS)
$(SETTINGS): FORCE
	@mkdir -p $(@D)
	@echo "$$settings" | cmp -s - $@ || echo "$$settings" >$@
.PHONY: FORCE

$(OBJ)/%.o: %.c $(SETTINGS) | $(MODE_LIST) $(LAYOUT)
	@mkdir -p $(@D)
	$(call say,CC)$(CC) $(COMPILE_FLAGS) -c $< -o $@

$(OBJ)/%-static.o: %.c $(SETTINGS) | $(MODE_LIST) $(LAYOUT)
	@mkdir -p $(@D)
	$(call say,CC)$(CC) $(COMPILE_FLAGS) -DRANKTAP_STATIC -c $< -o $@

include config/make/backends.mk

# A thread must start by a jump, or the sampler would take the program's first function for ours.
$(OBJ)/lib/job/session/thread_wrappers.o: private COMPILE_FLAGS += -O2

# These too must jump, so that the program's backtraces and core files do not show them.
$(call objects,lib/job/process/handler_relay.c lib/job/session/ending_wrappers.c): private COMPILE_FLAGS += -O2

$(OBJ)/lib/tools/report/documents/html.o: $(wildcard share/page/*) $(MODE_PAGE_SCRIPTS)

$(CORE): $(CORE_OBJECTS) $(MODE_LIST)
	@rm -f $@
	$(call say,AR)$(AR) qcs $@ $(CORE_OBJECTS)

$(COMMAND): $(call objects,bin/*.c) $(CORE)
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) $(LINK_FLAGS) $^ -o $@ $(call package_libraries,jansson) $(SYSTEM_LIBRARIES)

# Not linked to MPI. Never unloaded: it leaves a thread-exit hook and perhaps a signal handler.
# ThreadSanitizer calls these before it is ready for instrumented code, at its start and a thread's.
ifeq ($(SANITIZE),thread)
$(call objects,$(addprefix lib/job/process/,interposing.c signal_stacks.c fatal_signals.c handler_relay.c) \
    lib/job/session/thread_wrappers.c lib/job/session/ending_wrappers.c): SANITIZER_FLAGS :=
endif

$(SHARED_LIBRARY): $(BACKEND_OBJECTS) $(OBJ)/mpi_exported.o $(JOB_OBJECTS) $(CORE) $(EXPORTS)
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) -shared $(LINK_FLAGS) -Wl,-soname,$(@F),-z,nodelete,-Bsymbolic-functions \
	    $(if $(SANITIZE),,-z defs) -Wl,--version-script=$(EXPORTS) \
	    $(filter-out $(EXPORTS),$^) -o $@ $(SYSTEM_LIBRARIES)

# Files that are only copied: $(call ship,SOURCE,PLACE_IN_THE_TREE). A place in lib/ goes in
# LIBDIR. The words of FILL_IN are filled in, and the manual's links follow the files.
define ship_rule
PRODUCTS += $(BUILD)/$(2)
$(BUILD)/$(2): $(1) Makefile config/make/build.mk $(LAYOUT)
	@mkdir -p $$(@D)
	@sed '$(FILL_IN); s,](share/doc/,](,g; s,](\.\./examples/,](../../ranktap/examples/,g' $$< >$$@
endef
ship = $(eval $(call ship_rule,$(1),$(patsubst lib/%,$(LIB)/%,$(2))))

$(call ship,config/libranktap.so,lib/libranktap.so)
$(call ship,config/ranktap.pc.in,lib/pkgconfig/ranktap.pc)
$(call ship,config/modulefile.in,share/modulefiles/ranktap/$(VERSION))
$(call ship,share/completion/ranktap.bash,share/bash-completion/completions/ranktap)
$(call ship,share/completion/ranktap.zsh,share/zsh/site-functions/_ranktap)
$(foreach file,$(wildcard include/ranktap/*.h),$(call ship,$(file),$(file)))
$(foreach file,$(shell find include/caliper -type f),$(call ship,$(file),$(file:include/%=include/ranktap/%)))
$(foreach file,$(wildcard share/man/*.[1-9]),$(call ship,$(file),share/man/man$(subst .,,$(suffix $(file)))/$(notdir $(file))))
$(foreach file,$(wildcard share/doc/*.md README COPYING),$(call ship,$(file),share/doc/ranktap/$(notdir $(file))))
$(foreach file,$(shell find share/examples -type f),$(call ship,$(file),$(file:share/%=share/ranktap/%)))

$(BUILD)/$(LIB)/ranktap/keep.o: lib/job/mpi/link_anchor.c $(SETTINGS)
	@mkdir -p $(@D)
	$(call say,CC)$(CC) -Iinclude -O2 -fPIC -c $< -o $@

# What programs are linked to, in place of the library: see config/libranktap.so.
PRODUCTS += $(BUILD)/$(LIB)/ranktap/link-stub.so
$(GENERATED)/link_stub.c: config/describe-exports $(SHARED_LIBRARY)
	$(call say,GEN)AWK='$(AWK)' READELF='$(READELF)' $^ >$@

$(BUILD)/$(LIB)/ranktap/link-stub.so: $(GENERATED)/link_stub.c
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) -std=c11 -shared -fPIC -nostdlib -Wl,--as-needed,-soname,$(notdir $(SHARED_LIBRARY)) $< -o $@

# $(call plugin,NAME,PACKAGES,SOURCES) builds lib/ranktap/NAME.so where pkg-config has the packages.
define plugin_rule
ifeq ($(call packaged_part,$(1),$(2)),yes)
PRODUCTS += $(BUILD)/$(LIB)/ranktap/$(1).so
PLUGINS_BUILT += $(1)
PLUGIN_FLAGS += $(call package_flags,$(2))
$(call objects,$(3)): SOURCE_FLAGS += $(call package_flags,$(2))
$(BUILD)/$(LIB)/ranktap/$(1).so: $(call objects,$(3)) $(CORE)
	@mkdir -p $$(@D)
	$$(call say,LINK)$$(CC) -shared $$(LINK_FLAGS) $$^ -o $$@ $(call package_libraries,$(2)) $(SYSTEM_LIBRARIES)
endif
endef
plugin = $(eval $(call plugin_rule,$(1),$(2),$(3)))

include config/make/plugins.mk
$(check_part_names)

all: $(PRODUCTS)
	@echo "Built for $(foreach name,$(BACKENDS),$(name) ($(MPICC_$(name)))) in $(BUILD)/"
	@echo "Modes: $(MODES)$(if $(PLUGINS_BUILT),; plug-ins: $(strip $(PLUGINS_BUILT)))"
	@for reason in $(PLUGINS_LEFT_OUT); do echo "$$reason"; done

-include $(shell find $(OBJ) $(BUILD)/mpi -name '*.d' 2>/dev/null)
