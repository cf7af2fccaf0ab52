# Where libraries lie in the tree. The tree finds its parts by relative paths, so it can be moved.

# LIBDIR is a folder inside PREFIX, named in full or from there. LIB is the latter form.
LIB := $(shell case '$(LIBDIR)' in (/*) realpath -ms --relative-to='$(PREFIX)' '$(LIBDIR)';; \
                                   (*) realpath -ms --relative-to=/prefix '/prefix/$(LIBDIR)';; esac)
ifneq ($(filter . .. ../%,$(LIB))$(word 2,$(LIB)),)
$(error LIBDIR=$(LIBDIR) must be a folder inside PREFIX=$(PREFIX), such as lib64, with no spaces)
endif
LIB_TO_PREFIX := $(shell realpath -ms --relative-to=/$(LIB) /)

# The file changes only when LIBDIR does.
LAYOUT := $(BUILD)/generated/layout.h
define layout
#define LAYOUT_LIB "$(LIB)"
#define LAYOUT_LIB_TO_PREFIX "$(LIB_TO_PREFIX)"
endef

$(LAYOUT): export text := $(layout)
$(LAYOUT): FORCE
	@mkdir -p $(@D)
	@echo "$$text" | cmp -s - $@ || echo "$$text" >$@

# Fills in a shipped file's @VERSION@, @LIB@ and @LIB_TO_PREFIX@.
FILL_IN := s|@VERSION@|$(VERSION)|g; s|@LIB@|$(LIB)|g; s|@LIB_TO_PREFIX@|$(LIB_TO_PREFIX)|g
