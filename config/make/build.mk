# The library, the command and the plug-ins.

OBJ := $(BUILD)/obj
GENERATED := $(BUILD)/generated

WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes -Wformat=2 -Wvla \
            -Wpointer-arith -Wundef
SOURCE_FLAGS := -std=c11 -D_GNU_SOURCE -DRANKTAP_VERSION='"$(VERSION)"' -Ilib -Iinclude \
                -I$(GENERATED) $(call package_flags,jansson)
# SANITIZE=address,undefined or thread; use a BUILD of its own.
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
COMPILE_FLAGS = $(SOURCE_FLAGS) $(WARNINGS) -fPIC -fvisibility=hidden -fno-plt -MMD -MP \
                -ffunction-sections -fdata-sections $(SANITIZER_FLAGS) $(CPPFLAGS) $(CFLAGS)
LINK_FLAGS = -pthread -Wl,--gc-sections $(SANITIZER_FLAGS) $(CFLAGS) $(LDFLAGS)
SYSTEM_LIBRARIES := -ldl -lm

# V=1 shows whole commands.
say = $(if $(V),,@echo '  $(1) $(@:$(BUILD)/%=%)';)
objects = $(patsubst %.c,$(OBJ)/%.o,$(wildcard $(1)))

include config/make/modes.mk

# All that needs no MPI and no running job. Each program takes from the archive what it uses.
CORE := $(OBJ)/core.a
CORE_FOLDERS := base os spec profile cali journal table summary tools/report tools/report/*
CORE_OBJECTS := $(call objects,$(CORE_FOLDERS:%=lib/%/*.c) $(MODE_SHARED_SOURCES))
KEEP := $(OBJ)/lib/job/mpi/keep.o
# It is slow to compile and never sanitized, so a build may borrow another's for the same MPI.
ENTRIES_OBJECT ?= $(OBJ)/mpi_entries.o
# The slowest come first, so that a parallel build does not end by waiting for them.
LIBRARY_OBJECTS := $(OBJ)/mpi_wrappers.o $(ENTRIES_OBJECT) \
                   $(filter-out $(KEEP),$(call objects,lib/job/*/*.c $(MODE_JOB_SOURCES)))
# What would change the symbols that a static program links, or serves only a preloaded library.
SHARED_ONLY := %/getenv_wrapper.o %/job/exported.o
ARCHIVE_OBJECTS := $(filter-out $(SHARED_ONLY) %/thread_wrappers.o %/stream_wrappers.o %/library.o,$(LIBRARY_OBJECTS)) \
                   $(OBJ)/lib/job/process/stream_wrappers-static.o $(OBJ)/lib/job/mpi/library-static.o
MPI_HEADERS := $(addprefix $(GENERATED)/,mpi_functions.h mpi_wrappers.h mpi_build.h)

COMMAND := $(BUILD)/bin/ranktap
SHARED_LIBRARY := $(BUILD)/$(LIB)/libranktap.so.0
PRODUCTS := $(SHARED_LIBRARY) $(COMMAND) $(BUILD)/$(LIB)/libranktap.a $(BUILD)/$(LIB)/ranktap/keep.o

# Changes only when the compilers or flags do, so that a build never mixes two MPIs.
SETTINGS := $(OBJ)/settings
$(SETTINGS): export settings := $(CC) $(MPICC) $(COMPILE_FLAGS) $(LINK_FLAGS)
$(SETTINGS): FORCE
	@mkdir -p $(@D)
	@echo "$$settings" | cmp -s - $@ || echo "$$settings" >$@
.PHONY: FORCE

$(OBJ)/%.o: %.c $(SETTINGS) | $(MODE_LIST) $(LAYOUT)
	@mkdir -p $(@D)
	$(call say,CC)$(CC) $(COMPILE_FLAGS) -c $< -o $@

$(OBJ)/%-static.o: %.c $(SETTINGS)
	@mkdir -p $(@D)
	$(call say,CC)$(CC) $(COMPILE_FLAGS) -DRANKTAP_STATIC -c $< -o $@

$(GENERATED)/mpi_build.h: config/describe-mpi $(SETTINGS)
	@mkdir -p $(@D)
	$(call say,GEN)config/describe-mpi $(MPICC) >$@

$(GENERATED)/mpi.i: $(GENERATED)/mpi_build.h
	$(call say,GEN)echo '#include <mpi.h>' | $(MPICC) -E -x c - >$@

$(addprefix $(GENERATED)/,mpi_functions.h mpi_wrappers.h mpi_entries.c mpi_wrappers.c): \
        $(wildcard lib/job/mpi/*.awk) lib/job/mpi/rules.txt lib/job/mpi/watch_rules.txt $(GENERATED)/mpi.i
	$(call say,GEN)$(AWK) -v part=$(@F) $(patsubst %.awk,-f %.awk,$^) >$@

$(OBJ)/lib/job/mpi/%.o: lib/job/mpi/%.c $(MPI_HEADERS)
	@mkdir -p $(@D)
	$(call say,CC)$(MPICC) $(COMPILE_FLAGS) -c $< -o $@

$(OBJ)/lib/job/mpi/library-static.o: lib/job/mpi/library.c $(MPI_HEADERS)
	@mkdir -p $(@D)
	$(call say,CC)$(MPICC) $(COMPILE_FLAGS) -DRANKTAP_STATIC -c $< -o $@

# A lean wrapper must jump to the general one, or that would take it for the call's site.
$(OBJ)/mpi_wrappers.o: $(GENERATED)/mpi_wrappers.c $(MPI_HEADERS)
	$(call say,CC)$(MPICC) $(COMPILE_FLAGS) -foptimize-sibling-calls -c $< -o $@

# Entries must be plain jumps, whatever CFLAGS says.
$(OBJ)/mpi_entries.o: $(GENERATED)/mpi_entries.c $(MPI_HEADERS)
	$(call say,CC)$(CC) $(COMPILE_FLAGS) -O2 -fno-lto -fno-sanitize=all -fno-stack-protector -c $< -o $@

# A thread must start by a jump, or the sampler would take the program's first function for ours.
$(OBJ)/lib/job/session/thread_wrappers.o: private COMPILE_FLAGS += -O2

# These too must jump, so that the program's backtraces and core files do not show them.
$(call objects,lib/job/process/handler_relay.c lib/job/session/ending_wrappers.c): private COMPILE_FLAGS += -O2

$(OBJ)/bin/run.o: $(GENERATED)/mpi_build.h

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

$(SHARED_LIBRARY): $(LIBRARY_OBJECTS) $(CORE) $(EXPORTS)
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) -shared $(LINK_FLAGS) -Wl,-soname,$(@F),-z,nodelete,-Bsymbolic-functions \
	    $(if $(SANITIZE),,-z defs) -Wl,--version-script=$(EXPORTS) \
	    $(LIBRARY_OBJECTS) $(CORE) -o $@ $(SYSTEM_LIBRARIES)

# One object whose inner names are local, so that none can clash with the program's.
$(BUILD)/$(LIB)/libranktap.a: $(ARCHIVE_OBJECTS) $(CORE)
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) -r -nostdlib $(filter-out %/asan_options.o,$^) -o $(OBJ)/ranktap.o
	@$(OBJCOPY) --localize-hidden $(OBJ)/ranktap.o
	@rm -f $@
	@$(AR) qcs $@ $(OBJ)/ranktap.o $(FORTRAN_OBJECT)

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

$(BUILD)/$(LIB)/ranktap/keep.o: lib/job/mpi/keep.c $(SETTINGS)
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
	@echo "Built for $$(sed -n 's/.*BUILT_FOR_NAME "\(.*\)"/\1/p' $(GENERATED)/mpi_build.h) ($(MPICC)) in $(BUILD)/"
	@echo "Modes: $(MODES)$(if $(PLUGINS_BUILT),; plug-ins: $(strip $(PLUGINS_BUILT)))"
	@for reason in $(PLUGINS_LEFT_OUT); do echo "$$reason"; done

-include $(shell find $(OBJ) -name '*.d' 2>/dev/null)
