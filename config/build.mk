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

objects = $(patsubst %.c,$(OBJ)/%.o,$(wildcard $(1)))

# All that needs no MPI. Each program takes from the archive only what it uses.
CORE := $(OBJ)/core.a
CORE_OBJECTS := $(call objects,lib/base/*.c lib/spec/*.c lib/profile/*.c lib/record/*.c \
                               lib/report/*.c)
COMMAND := $(BUILD)/bin/ranktap
PRODUCTS := $(COMMAND)

$(OBJ)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) -c $< -o $@

$(CORE): $(CORE_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(COMMAND): $(call objects,bin/*.c) $(CORE)
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) $^ -o $@ $(call package_libraries,jansson) $(SYSTEM_LIBRARIES)

all: $(PRODUCTS)

-include $(shell find $(OBJ) -name '*.d' 2>/dev/null)
