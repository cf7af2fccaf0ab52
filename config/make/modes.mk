# Finds the modes. Each is a folder of lib/modes, and nothing else names it: see share/doc/modes.md.

MODES := $(sort $(notdir $(patsubst %/,%,$(dir $(wildcard lib/modes/*/*)))))
in_modes = $(sort $(wildcard $(MODES:%=lib/modes/%/$(1))))
modes_with = $(strip $(foreach mode,$(MODES),$(if $(wildcard lib/modes/$(mode)/$(1)),$(mode))))

MODE_SHARED_SOURCES := $(call in_modes,*.c) $(call in_modes,view/*.c) $(call in_modes,report/*.c)
MODE_JOB_SOURCES := $(call in_modes,job/*.c)
MODE_PAGE_SCRIPTS := $(call in_modes,report/page.js)

# The registries are made from these lists. The file changes only when a list does.
MODE_LIST := $(GENERATED)/mode_list.h
define mode_list
/* $(MODES) */
#define EACH_MODE(X) $(foreach mode,$(call modes_with,options.c),X($(mode)))
#define EACH_JOB_MODE(X) $(foreach mode,$(call modes_with,job/*.c),X($(mode)))
#define EACH_VIEW_MODE(X) $(foreach mode,$(call modes_with,view/*.c),X($(mode)))
#define EACH_REPORT_MODE(X) $(foreach mode,$(call modes_with,report/*.c),X($(mode)))
#define EACH_PAGE_SCRIPT(X) $(foreach file,$(MODE_PAGE_SCRIPTS),X("$(file)"))
endef

$(MODE_LIST): export list := $(mode_list)
$(MODE_LIST): FORCE
	@mkdir -p $(@D)
	@echo "$$list" | cmp -s - $@ || echo "$$list" >$@

# The symbols that the shared library exports. A mode lists its own, one a line, in `exports`.
EXPORTS := $(GENERATED)/exports.map
MODE_EXPORT_FILES := $(call in_modes,exports)
$(EXPORTS): config/exports.map.in $(MODE_EXPORT_FILES) $(MODE_LIST)
	@sed 's/@MODE_EXPORTS@/$(addsuffix ;,$(shell cat /dev/null $(MODE_EXPORT_FILES)))/' $< >$@
