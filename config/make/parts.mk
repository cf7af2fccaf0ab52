# Optional parts. Each is built if the machine has what it needs, unless WITHOUT names it.
# It is an error if one that WITH names cannot be built.

part_names = $(shell echo '$(1)' | tr 'A-Z,' 'a-z ')
UNWANTED_PARTS := $(call part_names,$(WITHOUT))
REQUIRED_PARTS := $(call part_names,$(WITH))

# $(call part,NAME,FOUND,REASON) is `yes` if the part is to be built. FOUND is empty if the machine
# lacks something for it, and REASON says what.
part = $(eval PARTS += $(1))$(strip \
    $(if $(filter $(1),$(UNWANTED_PARTS)),$(call leave_out,$(1),WITHOUT names it), \
    $(if $(strip $(2)),yes,$(call leave_out,$(1),$(strip $(3))))))
leave_out = $(eval PLUGINS_LEFT_OUT += 'Not built: $(1), because $(2)')$(if $(filter $(1),$(REQUIRED_PARTS)), \
    $(error WITH names $(1), but $(2)))

# The same for a part that needs only these packages of pkg-config: $(call packaged_part,NAME,PACKAGES)
packaged_part = $(if $(call has_package,$(2)),$(call part,$(1),yes),$(call part,$(1),,$(call package_fault,$(2))))

# To be expanded once every part has been declared.
check_part_names = $(foreach name,$(filter-out $(PARTS),$(UNWANTED_PARTS) $(REQUIRED_PARTS)), \
    $(error There is no part '$(name)'. The parts are: $(sort $(PARTS))))
